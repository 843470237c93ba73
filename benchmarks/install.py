"""A plain install outside the checkout, from a wheel and from a git URL: time to the first text, and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peer import signature

ROOT = Path(__file__).parents[1]
# A socket that cannot be made shows that nothing needs the network.
OFFLINE = """
import importlib.util, sys
assert importlib.util.find_spec("torch") is None
def refuse(event, _):
    assert not event.startswith("socket."), event
sys.addaudithook(refuse)
from d2t.runtime.cli import main
status = main(sys.argv[1:])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
sys.exit(status)
"""
COMMANDS = {
    "stitch": ["stitch", ROOT / "examples/e2e.csv", "--template", ROOT / "examples/e2e.toml"],
    "complete": ["complete", "--table", ROOT / "examples/branches.csv", "--prefix", "Leeds is managed by"],
}


def measure(label: str, requirement: str, folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-q", requirement], check=True)
    for name, arguments in COMMANDS.items():
        began = time.perf_counter()
        output = subprocess.check_output([folder / "bin/python", "-c", OFFLINE, *arguments], cwd=folder, text=True)
        first, *_, kilobytes = output.splitlines()
        print(f"{label}, {name}: {time.perf_counter() - began:.2f} s, {int(kilobytes) / 1000:.0f} MB: {first}")


def main() -> None:
    print(signature())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT], check=True)
        measure("wheel", str(next(Path(scratch).glob("d2t-*.whl"))), Path(scratch, "wheel"))
        measure("git URL", f"git+{ROOT.as_uri()}", Path(scratch, "git"))


if __name__ == "__main__":
    main()
