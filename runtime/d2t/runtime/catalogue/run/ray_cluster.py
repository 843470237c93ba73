"""Starts a Ray of our own, or joins a cluster."""

import importlib.util
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from d2t.runtime.errors import D2TError

LOCAL = "local"
_HUSHED = {"RAY_BACKEND_LOG_LEVEL": "fatal"}  # or Ray reports its own workings as errors; users may set it higher
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, this keeps Ray to the loopback address on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
}


@contextmanager
def connect(address: str, cpus: int | None = None) -> Iterator[str]:
    """Give the address of the cluster. `cpus` sizes a local one."""
    if importlib.util.find_spec("ray") is None:
        raise D2TError("Ray is not installed. In d2t's source folder, run: pip install '.[ray]'")
    settings = {**_HUSHED, **os.environ, **(_PRIVATE if address == LOCAL else {})}
    with patch.dict(os.environ, settings):
        import ray

        quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        try:
            if address == LOCAL:
                # Even with the dashboard and usage statistics off, this server starts and asks cloud metadata
                # services where it is. Ray has no setting for that, and the job needs nothing from it.
                with patch("ray._private.node.Node.start_api_server"):
                    ray.init(LOCAL, num_cpus=cpus, include_dashboard=False, **quiet)
            else:
                _knock(address)
                ray.init(address, **quiet)
        except Exception as error:  # Ray raises a bare one if a busy machine makes it time out
            raise D2TError(f"Ray at '{address}' cannot be used: {error}") from error
        try:
            yield ray.get_runtime_context().gcs_address
        finally:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself would retry a wrong address for minutes."""
    if address == "auto":
        return
    place = urlsplit(f"//{address}")
    if "://" in address or not place.port:
        raise ValueError("give the head node as HOST:PORT, or 'auto', and run d2t-serve on a machine of the cluster.")
    socket.create_connection((place.hostname, place.port), timeout=10).close()
