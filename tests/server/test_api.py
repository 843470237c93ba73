import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from d2t.runtime import Stitcher, Table, verify
from d2t.runtime.cli import main

# As text, since the spelling of the numbers matters.
RECORDS = [
    '{"name": "Łódź 007", "kind": "lamp", "colour": "red", "price": 9.5}',
    '{"name": 1.10, "kind": "armchair 🪑", "colour": null, "price": "1850"}',
    '{"name": "Esk", "kind": "rug", "price": "call us"}',
    '{"Name": 1e3, "KIND": "{name} | [SEP]", "colour": NaN, "price": 0}',
]
TABLE = {"header": ["Branch", "Units"], "rows": [["Leeds", "412"], ["York", 268], ["Bath", "530"]], "title": "Sales"}


def command_lines(capfd, *arguments):
    main([*map(str, arguments), "--format", "jsonl", "--threads", "1"])
    return [json.loads(line) for line in capfd.readouterr().out.splitlines()]


@pytest.mark.parametrize("seed", [0, 7])
def test_records_get_the_lines_of_the_command(server, shop_toml, tmp_path, capfd, seed):
    path = tmp_path / "records.jsonl"
    path.write_text("\n".join(RECORDS), encoding="utf-8")
    body = f'{{"template": "shop", "seed": {seed}, "records": [{", ".join(RECORDS)}]}}'
    results = server.post("/v1/stitch", data=body.encode()).json()["results"]
    assert results == command_lines(capfd, "stitch", path, "--template", shop_toml, "--seed", seed)
    assert results[1]["text"].startswith("1.10")
    assert results[2] == {"row": 3, "error": "price: 'call us' is not a number (unit 'price' in shop.toml)"}


def test_concurrent_clients_get_their_own_texts(server, connect):
    kinds = ["pub", "coffee shop", "inn", "small hotel by the sea"]
    unit_lists = [[f"Place {n}", kinds[n % 4], "city centre", "free parking"][: 2 + n % 3] for n in range(48)]

    def ask(units):
        with connect(server.url) as client:
            return client.results("stitch", units=units)

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, unit_lists))
    stitcher = Stitcher.load(threads=1, cache=False)
    assert answers == [[{"row": 1, **stitcher.stitch(units).to_dict()}] for units in unit_lists]


def test_several_lists_of_units_keep_an_error_in_its_place(server):
    good, bad = server.results("stitch", units=[["Aromi", "pub"], [" "]])
    assert good["text"].startswith("Aromi")
    assert bad["row"] == 2 and "nothing to stitch" in bad["error"]


def test_no_records_give_no_results(server):
    assert server.results("stitch", template="shop", records=[]) == []


def test_frozen_refuses_a_join_without_a_pin(server):
    [result] = server.results("stitch", template="shop", records=[{"name": "Esk", "kind": "rug"}], frozen=True)
    assert '"name > kind" has no pin' in result["error"]


def test_completions_are_those_of_the_command(server, connect, tmp_path, capfd):
    prefixes = ["Leeds sold", "The branch with the most units is", "York sold 2", "", "Paris sold"]
    requests = [{"table": TABLE, "prefix": prefix} for prefix in prefixes]
    path = tmp_path / "requests.jsonl"
    path.write_text("\n".join(map(json.dumps, requests)))

    def ask(request):
        with connect(server.url) as client:
            return client.results("complete", **request)

    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(ask, requests))
    assert answers == [[line | {"row": 1}] for line in command_lines(capfd, "complete", path)]


def test_a_changed_table_is_not_mistaken_for_the_remembered_one(server):
    for units in ("412", "413"):
        table = TABLE | {"rows": [["Leeds", units], ["York", "268"]]}
        [result] = server.results("complete", table=table, prefix="Leeds sold", threshold=0)
        assert units in result["text"]
        assert verify(Table.from_json(table), result) == []


def table_with(**changes):
    return {"table": TABLE | changes, "prefix": "Leeds sold"}


@pytest.mark.parametrize(
    ("task", "body", "status", "field", "words"),
    [
        ("stitch", b"", 400, "body", "not valid JSON"),
        ("stitch", b'{"units": ["a",]}', 400, "body", "line 1"),
        ("stitch", b'{"units": ["caf\xe9"]}', 400, "body", "UTF-8"),
        pytest.param("stitch", b'{"units": ' + b"[" * 100_000, 400, "body", "nested", id="deep"),
        ("stitch", ["Aromi"], 422, "body", "JSON object"),
        ("stitch", {}, 422, "units", "required"),
        ("stitch", {"unit": ["Aromi"]}, 422, "unit", "Did you mean 'units'?"),
        ("stitch", {"units": "Aromi"}, 422, "units", "list"),
        ("stitch", {"units": []}, 422, "units", "at least 1"),
        ("stitch", {"units": [" ", None]}, 422, "units", "nothing to stitch"),
        ("stitch", {"units": ["Aromi", {}]}, 422, "units", "unit 2"),
        ("stitch", {"units": ["a"] * 501}, 422, "units", "at most 500"),
        ("stitch", {"units": ["a" * 100_001]}, 422, "units", "100,000"),
        ("stitch", {"units": ["Aromi", "\ud83d"]}, 422, "units[1]", "half of a character"),
        ("stitch", {"units": ["a"], "template": "shop"}, 422, "units", "either"),
        ("stitch", {"template": "shop"}, 422, "records", "required"),
        ("stitch", {"template": "shop", "records": [{}, 3]}, 422, "records[1]", "JSON object"),
        ("stitch", {"template": "shop", "records": [{}] * 10_001}, 422, "records", "10000"),
        ("stitch", {"template": "shop", "records": [{"\udc00": 1}]}, 422, "records[0].\\udc00", "half"),
        ("stitch", {"template": "shop", "records": [], "seed": 1.5}, 422, "seed", "integer"),
        ("stitch", {"template": 3, "records": []}, 422, "template", "not a number"),
        ("stitch", {"template": "shops", "records": []}, 404, "template", "Did you mean 'shop'?"),
        ("stitch", {"template": '[units]\na = "{a}"', "records": []}, 403, "template", "--playground"),
        ("complete", {"table": TABLE}, 422, "prefix", "required"),
        ("complete", {"table": TABLE, "prefix": 3}, 422, "prefix", "not a number"),
        ("complete", {"table": TABLE, "prefix": "a" * 10_001}, 422, "prefix", "10,000"),
        ("complete", {"table": TABLE, "prefix": "a", "beams": 9}, 422, "beams", "8"),
        ("complete", {"table": TABLE, "prefix": "a", "title": "Sales"}, 422, "title", "inside 'table'"),
        ("complete", table_with(header=[]), 422, "table.header", "at least 1"),
        ("complete", table_with(rows=[["Leeds", 1], "York"]), 422, "table.rows[1]", "list"),
        ("complete", table_with(rows=[["Leeds"]]), 422, "table", "Row 1"),
        ("complete", table_with(rows=[["Leeds", [1]]]), 422, "table", "Row 1"),
    ],
)
def test_bad_input_is_refused_by_name(server, task, body, status, field, words):
    response = server.post(f"/v1/{task}", data=body if isinstance(body, bytes) else json.dumps(body))
    assert (response.status_code, response.json()["field"]) == (status, field)
    assert response.json()["error"].startswith(f"{field}: ") and words in response.json()["error"]


def test_a_request_cannot_name_a_file(server, playground, shop_toml, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("Branch,Units\nLeeds,412\n")
    for client in (server, playground):
        assert client.post("/v1/stitch", json={"template": str(shop_toml), "records": []}).status_code == 404
        refusal = client.post("/v1/complete", json={"table": str(table), "prefix": "Leeds sold"})
        assert refusal.status_code == 422 and "reads no files" in refusal.text
    assert playground.get("/static/%2e%2e/app.py").status_code == 404


def test_the_page_and_its_routes_need_the_option(server):
    assert "--playground" in server.get("/").json()["error"]
    assert server.post("/playground/preview", json={}).status_code == 404


def test_a_body_over_the_limit_is_refused_whether_or_not_it_says_its_length(server):
    body = json.dumps({"units": ["Aromi", "pub"]}).encode().ljust(1_000_000)
    assert server.post("/v1/stitch", data=body).status_code == 200
    for data in (body + b" ", iter([body, b" "])):
        response = server.post("/v1/stitch", data=data)
        assert response.status_code == 413 and "--max-body" in response.text


def test_health_and_metrics(server):
    assert server.get("/healthz").json() == {"status": "ready", "tasks": ["stitch", "complete"]}
    counter = 'd2t_requests_total{route="/v1/stitch",status="200"}'
    before = server.metric(counter)
    server.results("stitch", units=["Aromi", "pub"])
    assert server.metric(counter) == before + 1
    assert server.metric("d2t_queued_requests") == server.metric('d2t_queued_texts{task="stitch"}') == 0
