import json
import signal
import socket
import sys
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from d2t.runtime.bundle import BUILT_IN
from d2t.runtime.cli import main


def test_sigterm_finishes_the_work_in_flight(start):
    server = start("--only", "stitch", "--no-cache", "--batch-size", "1")
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection:
        connection.request("POST", "/v1/stitch", json.dumps({"units": [["Aromi", "pub", "city centre"]] * 200}))
        while not server.metric('d2t_batch_size_count{task="stitch"}'):
            time.sleep(0.01)
        server.process.send_signal(signal.SIGTERM)
        assert sum("text" in result for result in json.load(connection.getresponse())["results"]) == 200
    assert server.process.wait(timeout=60) == 0


def test_a_key_guards_all_but_health_the_schema_and_the_page(start):
    server = start("--only", "stitch", "--playground", key="s3cret")
    for header in ("", "Bearer", "Bearer s3cre", "Basic s3cret", "Bearer s3crét"):
        server.headers["Authorization"] = header
        refusals = [server.post("/v1/stitch"), server.post("/playground/preview"), server.get("/metrics")]
        assert {(refusal.status_code, refusal.headers["WWW-Authenticate"]) for refusal in refusals} == {(401, "Bearer")}
    assert all(server.get(path).ok for path in ("/healthz", "/openapi.json", "/"))
    assert server.get("/openapi.json").json()["paths"]["/v1/stitch"]["post"]["security"]

    server.headers["Authorization"] = "Bearer s3cret"
    assert server.results("stitch", units=["Aromi", "pub"]) and server.get("/metrics").ok
    assert "--only" in server.post("/v1/complete", json={}).json()["error"]


def test_each_bundle_goes_to_its_own_task(start):
    server = start("--model", BUILT_IN / "complete", "--model", BUILT_IN / "stitch")
    assert server.get("/healthz").json()["tasks"] == ["stitch", "complete"]


@pytest.fixture
def complaint(capsys, monkeypatch):
    monkeypatch.delenv("D2T_API_KEY", raising=False)

    def run(*options):
        assert main(["http", "--only", "stitch", "--threads", "1", *map(str, options)]) == 2
        return capsys.readouterr().err

    return run


def test_it_says_which_extra_is_missing(complaint, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "(uvicorn not installed). In d2t's folder, run: pip install '.[server]'" in complaint()


def test_an_empty_key_does_not_leave_the_server_open(complaint, monkeypatch):
    monkeypatch.setenv("D2T_API_KEY", "")
    assert "D2T_API_KEY is empty" in complaint()


def test_a_port_in_use_is_named(complaint):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on 127.0.0.1, port {port}" in complaint("--port", port)


def test_bad_templates_and_bundles_stop_it_from_starting(complaint, shop_toml, tmp_path):
    twin = tmp_path / "shop.toml"
    twin.write_text("[units")
    assert "both be named 'shop'" in complaint("--template", shop_toml, twin)
    assert "shop.toml: it is not valid TOML" in complaint("--template", twin)
    assert "is not a bundle" in complaint("--model", tmp_path)
