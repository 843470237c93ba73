import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from types import SimpleNamespace

import pytest

from d2t.runtime.cli import main


class Shop:
    """A folder with shop.csv and shop.toml, and ways to run d2t-serve in it."""

    command = (sys.executable, "-c", "import sys; from d2t.runtime.cli import main; sys.exit(main())")
    stitch = ("stitch", "shop.csv", "--template", "shop.toml")

    def __init__(self, folder, template, capture):
        self.folder, self._capture, self._started = folder, capture, []
        shutil.copyfile(template, folder / "shop.toml")
        self.stock(3)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.folder / name).read_bytes()

    def stock(self, rows, bad_every=0):
        lines = ["ID,Name,Kind,Colour,Price"]
        for n in range(1, rows + 1):
            price = f"call {n}" if bad_every and n % bad_every == 0 else f"{n}.50"
            lines.append(f"{n:03},Zoë {n},{('lamp', 'armchair')[n % 2]},{('red', 'blue', '')[n % 3]},{price}")
        self.write("shop.csv", "\n".join(lines) + "\n")

    def files(self):
        return sorted(path.name for path in self.folder.iterdir() if not path.name.startswith("shop."))

    def run(self, *arguments):
        status = main([*arguments, *["--threads", "1"] * (arguments[0] != "init")])
        out, err = self._capture.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, lines=out.splitlines())

    def start(self, *arguments, **options):
        options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True} | options
        # A run in a shell's background ignores Ctrl-C, and would hand that on.
        heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        self._started.append(subprocess.Popen([*self.command, *arguments], preexec_fn=heed_interrupts, **options))
        return self._started[-1]

    def wait_for(self, name, process):
        deadline = time.monotonic() + 300
        while not (self.folder / name).exists():
            assert process.poll() is None, process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def close(self):
        for process in self._started:
            process.terminate()
            process.wait()


@pytest.fixture
def shop(tmp_path, shop_toml, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    shop = Shop(tmp_path, shop_toml, capfd)
    yield shop
    shop.close()
