import base64
import datetime
import gzip
import tomllib

import openpyxl
import pytest

from d2t.runtime.cli import main

CSV = "Name,Kind,Price\nAlder,desk,349\n=1+1,rug,call us\nEsk,lamp,9.5,extra\n"
TEMPLATE = """\
# A comment.
plans = ["name | kind | price"]

[units]
name = "{name}"
kind = [
    "{kind}",
    "{kind} item",
]
price = "{price | currency('GBP')}"
"""


def upload(content, name="shop.csv"):
    return {
        "name": name,
        "content": base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode(),
    }


def preview(playground, content=CSV, template=TEMPLATE, name="shop.csv"):
    return playground.post("/playground/preview", json={"file": upload(content, name), "template": template})


def test_template_text_is_accepted(playground):
    [result] = playground.results("stitch", template=TEMPLATE, records=[{"name": "Esk", "price": 9.5}])
    assert result["text"].startswith("Esk") and result["text"].endswith("£9.50.")
    refusal = playground.post("/v1/stitch", json={"template": TEMPLATE.replace("currency", "curency"), "records": []})
    assert refusal.status_code == 422 and "Did you mean 'currency'?" in refusal.text


def test_a_small_request_cannot_ask_for_a_vast_text(playground):
    body = {"template": f'[units]\na = "{"{a}" * 20_000}"', "records": [{"a": "x" * 90_000}]}
    assert playground.post("/v1/stitch", json=body).status_code == 413
    assert preview(playground, gzip.compress(b"a\n" * 33_000_000, 1)).status_code == 413


def test_bad_rows_keep_their_places(playground):
    answer = preview(playground).json()
    assert answer["rows"] == [["Alder", "desk", "349"], ["=1+1", "rug", "call us"], []]
    assert ["error" in result for result in answer["results"]] == [False, True, True]
    assert answer["columns"] == {"name": 0, "kind": 1, "price": 2}


@pytest.mark.parametrize("form", ["csv", "text", "jsonl"])
def test_the_download_is_what_the_command_writes(playground, tmp_path, form):
    book, template = openpyxl.Workbook(), TEMPLATE.replace("{kind} item", "{kind} of {made | date('MMMM y')}")
    book.active.append(["Name", "Kind", "Price", "Made"])
    for n in range(60):
        book.active.append([f"-Zoë {n}", "desk", n + 0.5, datetime.date(2024, 3, 4)])
    book.save(records := tmp_path / "shop.xlsx")
    (tmp_path / "shop.toml").write_text(template, encoding="utf-8")
    options = ["-t", tmp_path / "shop.toml", "-o", tmp_path / "out", "--format", form, "--threads", 1]
    assert main(["stitch", *map(str, [records, *options])]) == 0

    body = {"file": upload(records.read_bytes(), "shop.xlsx"), "template": template, "format": form}
    assert playground.post("/playground/texts", json=body).content == (tmp_path / "out").read_bytes()


def test_a_long_file_is_previewed_but_never_downloaded_in_part(playground):
    body = {"file": upload("Name,Kind,Price\n" + "Alder,desk,349\n" * 10_001), "template": TEMPLATE}
    answer = playground.post("/playground/preview", json=body).json()
    assert answer["more"] and len(answer["results"]) == 50
    assert "over 10,000 rows" in playground.post("/playground/texts", json=body).json()["error"]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('name = "{name}"', "name = {name}", 5, "not valid TOML"),
        ('name = "{name}"', 'name = "{name"', 5, "no partner"),
        ("{kind} item", "{kind | shout} item", 8, "no filter 'shout'"),
        ("{price |", "{prize |", 10, "Did you mean 'Price'?"),
        ("| price", "| cost", 2, "not a unit"),
        ("plans =", "plan =", 2, "Did you mean 'plans'?"),
        ("# A comment.", 'decimal = ";"', 1, "decimal is"),
        ("# A comment.", 'choose = "best"', 1, "choose is"),
        ("('GBP')}\"\n", "('GBP')}\"\n[joins]\n\"name > cost\" = ' '", 12, "not a unit"),
    ],
)
def test_a_template_error_comes_with_its_line(playground, old, new, line, words):
    answer = preview(playground, template=TEMPLATE.replace(old, new)).json()
    assert answer["line"] == line and words in answer["problem"]
    assert answer["header"] == ["Name", "Kind", "Price"]


@pytest.mark.parametrize(
    "content", [b"", b"PK\x03\x04 cut", b"\x1f\x8b cut", b"PAR1\x00", b'[{"a": 1},', bytes(range(256))]
)
def test_a_bad_file_is_blamed(playground, content):
    for route, rest in (("preview", {"template": TEMPLATE}), ("draft", {}), ("table", {})):
        response = playground.post(f"/playground/{route}", json={"file": upload(content), **rest})
        assert (response.status_code, response.json()["field"]) == (422, "file")


@pytest.mark.parametrize("name", ["", "..", "-", "a\0b", "名" * 300, "{folder}/kept.csv"])
def test_a_file_name_is_only_a_label(playground, tmp_path, name):
    (tmp_path / "kept.csv").write_text("Untouched")
    assert preview(playground, name=name.format(folder=tmp_path)).json()["rows"][0][0] == "Alder"
    assert (tmp_path / "kept.csv").read_text() == "Untouched"


@pytest.mark.parametrize("layout", ["{}", "{}\n[joins]\n'name>kind' = ', '", "joins = {{'name > kind' = ', '}}\n{}"])
def test_pins_are_set_widened_and_removed(playground, layout):
    template, wording = layout.format(TEMPLATE), ' is "a" \\ '

    def pin(wording, **options):
        nonlocal template
        body = {"template": template, "left": "name", "right": "kind", "wording": wording, **options}
        template = playground.post("/playground/pin", json=body).json()["template"]
        return tomllib.loads(template)["joins"]

    assert list(pin(wording).values()) == [wording]
    assert pin(", ", after_any=True) == {"* > kind": ", "}
    assert pin(None) == {}
    assert TEMPLATE in template
