import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
import requests

COMMAND = (sys.executable, "-c", "import sys; from d2t.runtime.cli import main; sys.exit(main())", "http")


class Client(requests.Session):
    """Talks to one server on loopback."""

    def __init__(self, url, process=None):
        super().__init__()
        self.url, self.process, self.port, self.trust_env = url, process, int(url.rpartition(":")[2]), False

    def request(self, method, path, **options):
        return super().request(method, self.url + path, timeout=120, **options)

    def results(self, task, **body):
        response = self.post(f"/v1/{task}", json=body)
        assert response.status_code == 200, response.text
        return response.json()["results"]

    def metric(self, name):
        lines = self.get("/metrics").text.splitlines()
        return next((float(line.removeprefix(name)) for line in lines if line.startswith(f"{name} ")), 0)


@contextmanager
def running(*options, key=None):
    environment = {name: value for name, value in os.environ.items() if name != "D2T_API_KEY"}
    environment |= {"D2T_API_KEY": key} if key else {}
    command = [*COMMAND, "--port", "0", "--threads", "1", *options]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            ready = re.match(r"Ready at (http://127\.0\.0\.1:\d+)", line)
            assert ready, line
            with Client(ready[1], process) as client:
                yield client
        finally:
            process.terminate()
            complaints = process.communicate(timeout=120)[1]
        assert "Traceback" not in complaints, complaints


@pytest.fixture(scope="package")
def server(shop_toml):
    """Both models, and no playground."""
    with running("--template", shop_toml, "--max-body", "1") as client:
        yield client


@pytest.fixture(scope="package")
def playground():
    with running("--playground") as client:
        yield client


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda *options, key=None: stack.enter_context(running(*options, key=key))


@pytest.fixture
def connect():
    return Client
