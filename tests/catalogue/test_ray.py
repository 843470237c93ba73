"""These start a real Ray, on the loopback address alone."""

import importlib.util
import json
import os
import signal
import socket
from contextlib import suppress

import pytest

from d2t.runtime.catalogue.run.ray_cluster import LOCAL, connect
from d2t.runtime.catalogue.run.ray_data import room_for_actors

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="the ray extra is not installed")


def actors_under(pid):
    import psutil

    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            if any("StitchActor" in part for part in child.cmdline()[:1]):
                yield child.pid


def test_each_row_comes_out_once_though_a_worker_is_killed(shop):
    pytest.importorskip("psutil", reason="it finds the worker to kill")
    shop.stock(30_000, bad_every=9999)
    process = shop.start(*shop.stitch, "-o", "ray.jsonl", "--ray", "--workers", "2")
    shop.wait_for("ray.jsonl.partial.json", process)
    os.kill(next(actors_under(process.pid)), signal.SIGKILL)
    assert json.loads(shop.read("ray.jsonl.partial.json"))["rows"] < 30_000
    assert process.wait() == 1, process.stderr.read()
    shop.run(*shop.stitch, "-o", "here.jsonl")
    assert shop.read("ray.jsonl") == shop.read("here.jsonl")


def test_a_cluster_is_joined_by_address(shop):
    with connect(LOCAL, cpus=1) as address:
        assert address.startswith("127.0.0.1:")
        process = shop.start(*shop.stitch, "-o", "ray.txt", "--ray-address", address)
        assert process.wait() == 0, process.stderr.read()
    assert shop.read("ray.txt").decode() == shop.run(*shop.stitch).out


def test_actors_are_as_many_as_the_scarcest_resource_allows():
    cluster = {"CPU": 16.0, "GPU": 2.0}
    assert room_for_actors(cluster, {"num_cpus": 3, "num_gpus": 0}) == 5
    assert room_for_actors(cluster, {"num_cpus": 1, "num_gpus": 1}) == 2
    assert room_for_actors({"CPU": 16.0}, {"num_cpus": 1, "num_gpus": 1}) == 0


def test_a_wrong_address_is_refused_at_once(shop):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        run = shop.run(*shop.stitch, "--ray-address", f"127.0.0.1:{unused.getsockname()[1]}")
    assert run.status == 2
    assert "cannot be used" in run.err
