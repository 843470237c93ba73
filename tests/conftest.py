from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import d2t.runtime  # noqa: F401  (first, so that ONNX Runtime starts without telemetry)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before pytest-xdist reads the marks
def pytest_collection_modifyitems(items):
    """A folder's tests go to one worker, so that its costly fixtures are built once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture(scope="session")
def shop_toml():
    return Path(__file__).with_name("shop.toml")
