"""No way of naming an output costs the user a file, and no surroundings give a traceback."""

import os
import subprocess

import pytest

from d2t.runtime import D2TError
from d2t.runtime.bundle import BUILT_IN
from d2t.runtime.files import open_records


def in_shell(shop, line):
    script = 'serve() { "$PYTHON" -c "$MAIN" "$@"; }; ' + line
    python, _, main = shop.command
    return subprocess.run(
        ["sh", "-c", script], env=os.environ | {"PYTHON": python, "MAIN": main}, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "line",
    [
        "serve stitch - -t shop.toml -o shop.csv < shop.csv",
        "serve stitch shop.csv -t shop.toml >> shop.csv",
        "ln shop.csv out.partial; serve stitch out.partial -t shop.toml -o out",
        """echo '{"table": "shop.csv", "prefix": "A"}' > r.jsonl; serve complete r.jsonl -o shop.csv""",
    ],
)
def test_an_input_is_never_replaced(shop, line):
    before = shop.read("shop.csv")
    run = in_shell(shop, line)
    assert (run.returncode, shop.read("shop.csv")) == (2, before)
    assert "would be lost" in run.stderr


def test_a_log_is_appended_to(shop):
    shop.write("log", "kept\n")
    assert (
        in_shell(
            shop, "for name in /dev/stdout /dev/fd/1; do serve stitch shop.csv -t shop.toml -o $name >> log; done"
        ).returncode
        == 0
    )
    assert shop.read("log").decode().splitlines() == ["kept", *shop.run(*shop.stitch).lines * 2]


def test_closed_streams_give_no_traceback(shop):
    run = in_shell(shop, "serve stitch shop.csv -t shop.toml >&-")
    assert (run.returncode, run.stderr) == (2, "d2t-serve: Standard output is closed. Give a file to write, with -o.\n")
    assert in_shell(shop, "serve stitch shop.csv -t shop.toml -o out.txt >&- 2>&- <&-").returncode == 0
    assert shop.read("out.txt").decode().splitlines() == shop.run(*shop.stitch).lines


def test_an_input_that_is_rewritten_meanwhile_stops_the_run(shop):
    shop.stock(20_000)
    with open_records("shop.csv") as source, pytest.raises(D2TError, match="changed while it was being read"):
        shop.stock(10)
        list(source)


def test_a_bundle_may_be_made_of_links(shop):
    for folder in ("bundle", "blobs"):
        (shop.folder / folder).mkdir()
    for number, path in enumerate((BUILT_IN / "stitch").iterdir()):
        (shop.folder / "blobs" / str(number)).write_bytes(path.read_bytes())
        (shop.folder / "bundle" / path.name).symlink_to(f"../blobs/{number}")
    assert shop.run(*shop.stitch, "--model", "bundle") == shop.run(*shop.stitch)


def test_control_codes_in_a_header_do_not_reach_the_terminal(shop):
    shop.write("shop.csv", "na\x1b[2Jme,kind,colour,price\nA,lamp,red,5\n")
    run = shop.run(*shop.stitch)
    assert run.status == 2 and "Did you mean" in run.err and "\x1b" not in run.err


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_decimal_comma_far_down_is_not_missed(shop, delimiter):
    rows = ["name|kind|colour|price", "A|lamp|red|1.250", *["B|lamp|red|5"] * 1500, 'C|lamp|red|"9,5"']
    shop.write("shop.csv", "\n".join(rows).replace("|", delimiter))
    run = shop.run(*shop.stitch)
    assert "--decimal" in run.lines[0] and "£9.50" in run.lines[-1]
    piped = in_shell(shop, "cat shop.csv | serve stitch - -t shop.toml -o out.txt")
    assert piped.returncode == 2 and "--decimal" in piped.stderr and "out.txt" not in shop.files()
