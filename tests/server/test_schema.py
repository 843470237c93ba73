import json
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

# A request can fit the schema and still be wrong: a row may be short, or a template unknown.
CONFIG = """
[checks.positive_data_acceptance]
expected-statuses = [200, 403, 404, 422]

[generation]
database = "none"
"""


def test_schemathesis_finds_no_fault(playground, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    options = ["--checks=all", "--phases=examples,coverage,fuzzing", "--max-examples=40", "--seed=1", "--no-color"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{playground.url}/openapi.json", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0 and "Tested: 4" in run.stdout, run.stdout + run.stderr


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=60)
@given(st.lists(st.dictionaries(st.sampled_from(["name", "Name", "kind", "colour", "price", ""]), VALUES), max_size=4))
def test_any_record_gets_a_text_or_an_error(server, records):
    """Schemathesis cannot guess a template's name or fields."""
    response = server.post("/v1/stitch", data=json.dumps({"template": "shop", "records": records}))
    assert [("text" in result) != ("error" in result) for result in response.json()["results"]] == [True] * len(records)
