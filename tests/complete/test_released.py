"""What the first release wrote still opens. Its bundle and checkpoint here hold one tiny model."""

import json

from d2t.export.bundling import export
from d2t.runtime import Completer, verify
from d2t.train.checkpoint import Checkpoint


def first_values(bundle, table):
    completer = Completer.load(bundle, threads=1)
    results = [completer.complete(table, prefix) for prefix in ("Leeds is managed by", "The Dover branch opened in")]
    assert [verify(table, result) for result in results] == [[], []]
    return [result.text[result.citations[0].start : result.citations[0].end] for result in results]


def test_a_version_1_bundle_writes(fixtures, branches):
    assert first_values(fixtures / "bundle-v1", branches) == ["Zoë Hartley", "2020"]


def test_a_version_1_checkpoint_exports_and_writes(fixtures, branches, tmp_path):
    export(Checkpoint.load(fixtures / "checkpoint-v1"), tmp_path / "bundle")
    assert first_values(tmp_path / "bundle", branches) == ["Zoë Hartley", "2020"]


def test_version_1_completions_verify_until_they_are_edited(fixtures, branches):
    lines = [json.loads(line) for line in (fixtures / "completions-v1.jsonl").read_text("utf-8").splitlines()]
    cited = [line for line in lines if line["citations"]]
    assert len({line["citations"][0]["op"] for line in cited}) == 10
    for line in cited:
        assert verify(branches, line) == []
        assert verify(branches, line | {"text": line["text"][:1] + "7" + line["text"][2:]})
