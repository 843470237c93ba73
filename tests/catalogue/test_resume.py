import os
import resource
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from d2t.runtime.bundle import BUILT_IN, write_manifest
from d2t.runtime.catalogue.run.failures import Failures
from d2t.runtime.catalogue.run.unfinished import ENGINE, open_unfinished

FIXTURE = Path(__file__).parent / "unfinished_v1"


@contextmanager
def disk_full_at(size):
    """A write past this size is cut short and the next one fails, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        with mock.patch("sys.dont_write_bytecode", True):  # A first import would leave a cut .pyc file behind.
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def fill_the_disk(shop, *options):
    shop.stock(2000, bad_every=300)
    with disk_full_at(70_000):
        return shop.run(*shop.stitch, "-o", "out.csv", *options)


def test_resuming_after_a_full_disk_gives_the_same_bytes_and_summary(shop):
    shop.write("out.csv", "older")
    stopped = fill_the_disk(shop)
    assert (stopped.status, shop.read("out.csv")) == (2, b"older")
    assert "--resume" in stopped.err

    resumed, unbroken = shop.run(*shop.stitch, "-o", "out.csv", "--resume"), shop.run(*shop.stitch, "-o", "whole.csv")
    assert "resuming after row" in resumed.err
    assert shop.read("out.csv") == shop.read("whole.csv")
    assert (resumed.status, resumed.err.splitlines()[1:]) == (1, unbroken.err.splitlines()[1:])
    assert shop.files() == ["out.csv", "whole.csv"]


@pytest.mark.parametrize(("stop", "send"), [(signal.SIGKILL, os.kill), (signal.SIGINT, os.killpg)])
def test_resuming_after_a_signal_gives_the_same_bytes(shop, stop, send):
    shop.stock(10_000)
    process = shop.start(*shop.stitch, "-o", "out.jsonl", "--workers", "2")
    shop.wait_for("out.jsonl.partial.json", process)
    send(process.pid, stop)
    assert "Traceback" not in process.stderr.read()  # which ends only when the workers have, too
    assert process.wait() in (-stop, 128 + stop)
    assert "out.jsonl" not in shop.files()

    assert "resuming after row" in shop.run(*shop.stitch, "-o", "out.jsonl", "--resume").err
    shop.run(*shop.stitch, "-o", "whole.jsonl")
    assert shop.read("out.jsonl") == shop.read("whole.jsonl")


def test_resuming_is_refused_if_anything_changed(shop, monkeypatch):
    fill_the_disk(shop)
    unfinished = shop.read("out.csv.partial")

    def refusal(*options):
        run = shop.run(*shop.stitch, "-o", "out.csv", "--resume", *options)
        assert run.status == 2
        return run.err

    bundle = shutil.copytree(BUILT_IN / "stitch", shop.folder / "shop.bundle")
    write_manifest(bundle, task="stitch", precision="int8", graphs=[], config={}, training=[])
    assert "the model changed" in refusal("--model", "shop.bundle")
    assert "the seed changed" in refusal("--seed", "1")
    assert "--keep" in refusal("--keep", "id")
    with monkeypatch.context() as patch:
        patch.setattr("onnxruntime.__version__", "0.1")
        assert "ONNX Runtime changed" in refusal()
    for name, cause in [
        ("shop.csv", "the input changed"),
        ("shop.toml", "the template changed"),
        ("out.csv.partial", "was edited"),
    ]:
        before = shop.read(name)
        (shop.folder / name).write_bytes(before.replace(b"in ", b"on ").replace(b"1999,", b"1990,"))
        assert cause in refusal()
        (shop.folder / name).write_bytes(before)
    shop.write("out.csv.partial.json", "{")
    assert "damaged" in refusal()
    assert shop.read("out.csv.partial") == unfinished


def test_without_resume_a_run_starts_again(shop):
    fill_the_disk(shop)
    shop.stock(3)
    assert shop.run(*shop.stitch, "-o", "out.csv").status == 0
    assert (shop.files(), len(shop.read("out.csv").splitlines())) == (["out.csv"], 4)


def test_a_version_1_checkpoint_resumes(tmp_path):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    with open_unfinished(tmp_path / "out.txt", {"seed": "0", ENGINE: "1.0"}, b"", resume=True) as output:
        assert (output.reached.rows, output.reached.failures.count) == (2, 1)
        output.add(b"Three.\n", 1, Failures())
    assert (tmp_path / "out.txt").read_text() == "One.\n[error in row 2: bad]\nThree.\n"
