"""What the three commands share."""

import pytest

from d2t.export.cli import main as export
from d2t.runtime.cli import main as serve
from d2t.train.cli import main as train

PROGRAMS = {"d2t-serve": serve, "d2t-train": train, "d2t-export": export}


@pytest.mark.parametrize("name", PROGRAMS)
def test_version_help_and_bad_usage(capsys, name):
    assert [PROGRAMS[name](argv) for argv in (["--version"], ["-h"], [], ["--nonsense"])] == [0, 0, 2, 2]
    out, err = capsys.readouterr()
    assert out.startswith("d2t 0.") and "--install-completion" in out and f"Usage: {name}" in err


def test_the_shell_completes_an_option(monkeypatch, capsys):
    for name, value in {
        "_D2T_SERVE_COMPLETE": "complete_bash",
        "COMP_WORDS": "d2t-serve stitch --res",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert (serve([]), capsys.readouterr().out) == (0, "--resume\n")


def test_an_option_takes_several_values(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("Aromi is a pub in the city centre.\n")
    assert train(["stitch", str(tmp_path / "a.txt"), "--shares", "3", "1", "--out", str(tmp_path / "run")]) == 2
    assert "1 files and 2 --shares" in capsys.readouterr().err
    assert serve(["http", "--template", "a/shop.toml", "b/shop.toml", "--port", "0"]) == 2
    assert "both be named 'shop'" in capsys.readouterr().err
