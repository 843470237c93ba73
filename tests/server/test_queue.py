"""The real app, server and stitcher, with a gate before the model so that no test depends on timing."""

import json
import socket
import threading
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from d2t.runtime import Stitcher, Template
from d2t.runtime.server.app import create_app
from d2t.runtime.server.models import Models
from d2t.runtime.server.serving import create_server
from d2t.runtime.server.settings import Settings

TEMPLATES = {name: Template.parse(f'[units]\na = "{{a}}"\nb = "{name}"') for name in ("pub", "inn")}
UNITS = {"units": ["Aromi", "pub"]}


def records(count, template="pub"):
    return {"template": template, "records": [{"a": f"Place {n}"} for n in range(count)]}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Gated:
    def __init__(self, stitcher):
        self._stitcher, self._permits, self.batches = stitcher, threading.Semaphore(0), []

    def render_mixed(self, orders):
        self.batches.append(orders)
        self._permits.acquire()
        if ["crash"] in orders:
            raise RuntimeError("a fault in the library")
        return self._stitcher.render_mixed(orders)

    def allow(self, batches=100_000):
        self._permits.release(batches)


class Rig:
    def __init__(self, stack, stitcher, connect, **settings):
        self._stack, self.gate = stack, Gated(stitcher)
        models = stack.enter_context(closing(Models(self.gate, None, batch_size=8)))
        settings = Settings(TEMPLATES, **settings)
        server = create_server(create_app(models, settings), settings)
        listener = socket.create_server(("127.0.0.1", 0))
        thread = threading.Thread(target=server.run, args=([listener],))
        self.client = connect(f"http://127.0.0.1:{listener.getsockname()[1]}")
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        stack.callback(self.gate.allow)
        stack.enter_context(self.client)

    def open(self):
        return self._stack.enter_context(closing(HTTPConnection("127.0.0.1", self.client.port, timeout=60)))

    def queue(self, body, padded_to=0):
        """Send a request, and return its connection once its texts are waiting."""
        before, connection = self.texts(), self.open()
        connection.request("POST", "/v1/stitch", json.dumps(body).ljust(padded_to))
        until(lambda: self.texts() > before and self.gate.batches)
        return connection

    def texts(self):
        return self.client.metric('d2t_queued_texts{task="stitch"}')


def results(connection):
    return json.load(connection.getresponse())["results"]


@pytest.fixture(scope="module")
def stitcher():
    return Stitcher.load(threads=1)


@pytest.fixture
def rig_with(stitcher, connect):
    with ExitStack() as stack:
        yield lambda **settings: Rig(stack, stitcher, connect, **settings)


def test_requests_of_every_kind_share_a_batch(rig_with, stitcher):
    rig = rig_with()
    rig.queue(UNITS)
    pubs, inns, units = rig.queue(records(2, "pub")), rig.queue(records(3, "inn")), rig.queue(UNITS)
    assert rig.client.get("/healthz").ok  # while the model is held up
    rig.gate.allow()
    for connection, name, count in ((pubs, "pub", 2), (inns, "inn", 3)):
        alone = stitcher.render(TEMPLATES[name], records(count)["records"])
        assert results(connection) == [{"row": row, **text.to_dict()} for row, text in enumerate(alone, 1)]
    assert results(units)[0]["text"] == stitcher.stitch(UNITS["units"]).text
    assert list(map(len, rig.gate.batches)) == [1, 6]


def test_a_keystroke_joins_the_next_batch_of_a_long_request(rig_with):
    rig = rig_with()
    long, keystroke = rig.queue(records(400)), rig.queue(UNITS)
    rig.gate.allow(2)
    assert results(keystroke)[0]["text"].startswith("Aromi")
    rig.gate.allow()
    assert [result["text"].split()[1].rstrip(",.") for result in results(long)] == list(map(str, range(400)))


def test_work_for_a_client_that_has_gone_is_dropped(rig_with):
    rig = rig_with()
    for connection in [rig.queue(records(400)), rig.queue(UNITS)]:
        connection.close()
    until(lambda: rig.client.metric('d2t_requests_total{route="/v1/stitch",status="499"}') == 2 and not rig.texts())
    rig.gate.allow()
    assert rig.client.results("stitch", units=["Zizzi", "inn"])
    assert list(map(len, rig.gate.batches)) == [8, 1]


def test_a_full_queue_refuses_until_it_has_room(rig_with):
    rig = rig_with(max_queue=3)
    waiting = [rig.queue(UNITS) for _ in range(3)]
    refusal = rig.client.post("/v1/stitch", json=UNITS)
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")
    rig.gate.allow()
    assert all(map(results, waiting))
    assert rig.client.results("stitch", **UNITS)


def test_a_client_that_waits_for_each_answer_is_never_refused(rig_with):
    rig = rig_with(max_queue=1)
    rig.gate.allow()
    connections = rig.open(), rig.open()
    for turn in range(200):
        connections[turn % 2].request("POST", "/v1/stitch", json.dumps(UNITS).encode())
        assert results(connections[turn % 2])


@pytest.mark.parametrize(("body", "size"), [(UNITS, 100_000), ({"units": [[1]] * 10_000}, 0)], ids=["bytes", "texts"])
def test_large_requests_leave_room_for_small_ones(rig_with, body, size):
    rig = rig_with(max_body=100_000)
    for _ in range(4):
        rig.queue(body, size)
    assert rig.client.post("/v1/stitch", data=json.dumps(body).ljust(size)).status_code == 503
    keystroke = rig.queue(UNITS)
    rig.gate.allow(2)
    assert results(keystroke)


def test_a_body_that_never_arrives_gives_up_its_place(rig_with):
    rig = rig_with(max_queue=1, client_seconds=1)
    rig.gate.allow()
    stalled = rig.open()
    stalled.request("POST", "/v1/stitch", b"{", {"Content-Length": "100"})
    assert stalled.getresponse().status == 408
    assert rig.client.results("stitch", **UNITS)


def test_a_wait_for_the_model_is_not_held_against_the_client(rig_with):
    rig = rig_with(client_seconds=1)
    patient = rig.open()
    patient.request("POST", "/v1/stitch", json.dumps(UNITS))
    with socket.create_connection(("127.0.0.1", rig.client.port), timeout=60) as later:
        assert later.recv(1) == b""
    rig.gate.allow()
    assert results(patient)


def test_a_fault_in_one_request_spares_its_batch_mates(rig_with):
    rig = rig_with()
    rig.queue(UNITS)
    culprit, mate = rig.queue({"units": ["crash"]}), rig.queue(records(3))
    rig.gate.allow()
    assert culprit.getresponse().status == 500
    assert [result["row"] for result in results(mate)] == [1, 2, 3]
