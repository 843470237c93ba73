"""The HTTP server over loopback: throughput against the batch command, latency against Python, and overload.

    python benchmarks/server.py [--seconds 300]

The clients run in this process, so they share the cores with the server.
"""

import argparse
import asyncio
import csv
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, Self

import psutil
from catalogue import TEMPLATE, write_catalogue

from d2t.runtime import Completer, Stitcher, Table, Template

SERVE = [sys.executable, "-c", "import sys; from d2t.runtime.cli import main; sys.exit(main())"]
PROMPTS = Path(__file__).parent / "data" / "complete" / "dev" / "prompts.jsonl"
CLIENTS = 32
MOST_CONNECTIONS = 900  # far more than the server queues, and below the usual limit on open files

Body = dict[str, Any]


class Server(NamedTuple):
    port: int
    process: psutil.Process


class Connection(NamedTuple):
    """The least HTTP that will do. A full client would take as much CPU as the server that it measures."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @classmethod
    async def open(cls, server: Server) -> Self:
        return cls(*await asyncio.open_connection("127.0.0.1", server.port))

    async def post(self, task: str, body: Body) -> tuple[int, Body]:
        content = json.dumps(body).encode()
        head = f"POST /v1/{task} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
        self.writer.write(head.encode() + content)
        answer = await self.reader.readuntil(b"\r\n\r\n")
        length = int(answer.partition(b"content-length:")[2].split()[0])
        return int(answer.split()[1]), json.loads(await self.reader.readexactly(length))

    async def text(self, task: str, body: Body) -> str:
        return (await self.post(task, body))[1]["results"][0]["text"]


@contextmanager
def serving(*options: str | Path) -> Iterator[Server]:
    with subprocess.Popen([*SERVE, "http", "--port", "0", *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            ready = re.search(r"Ready at \S+:(\d+)", line := process.stderr.readline()) or sys.exit(line)
            yield Server(int(ready[1]), psutil.Process(process.pid))
        finally:
            process.terminate()


def batch_command(folder: Path, task: str, rows: Sequence[Body], *options: str | Path) -> tuple[float, list[str]]:
    """Its rate and texts. The time of a run on one row is taken off, since the server has started already."""
    seconds, source, output = [], folder / "in.jsonl", folder / "out.jsonl"
    for part in (rows[:1], rows):
        source.write_text("".join(json.dumps(row) + "\n" for row in part))
        started = time.perf_counter()
        subprocess.run([*SERVE, task, source, "-o", output, *options], check=True, stderr=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - started)
    texts = [json.loads(line)["text"] for line in output.read_bytes().splitlines()]
    return (len(rows) - 1) / (seconds[1] - seconds[0]), texts


async def many_clients(server: Server, task: str, bodies: Sequence[Body]) -> tuple[float, list[str]]:
    """Each client sends one row, waits for its answer and sends the next."""
    texts, rest = [""] * len(bodies), enumerate(bodies)

    async def client() -> None:
        connection = await Connection.open(server)
        for place, body in rest:
            texts[place] = await connection.text(task, body)
        connection.writer.close()

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return len(bodies) / (time.perf_counter() - started), texts


def report_throughput(task: str, command: tuple[float, list[str]], served: tuple[float, list[str]]) -> None:
    assert served[1] == command[1], "the server's texts differ from the command's"
    share = served[0] / command[0]
    print(f"  {task:<26}{served[0]:>8,.1f} against {command[0]:>8,.1f}   {share:.0%} (goal 70%), and the same texts")


async def report_latency(
    name: str, server: Server, task: str, bodies: Sequence[Body], call: Callable[[int], str]
) -> None:
    """The two take turns, so that they meet the same conditions."""
    connection, direct, served = await Connection.open(server), [], []
    for place, body in enumerate(bodies):
        started = time.perf_counter()
        text = call(place)
        direct.append(time.perf_counter() - started)
        assert await connection.text(task, body) == text
        served.append(time.perf_counter() - started - direct[-1])
    connection.writer.close()
    ours, peer = 1000 * median(served), 1000 * median(direct)
    print(f"  {name:<26}{ours:>8.2f} against {peer:>8.2f}   {ours / peer:.2f}x, {ours - peer:+.2f} (goal 1.3x or +3)")


async def report_overload(server: Server, bodies: Iterator[Body], rate: float, seconds: float) -> None:
    """Requests go out on a timetable, whether or not the earlier ones are answered."""
    outcomes: Counter[int | str] = Counter()
    idle, places, memory = asyncio.Queue[tuple[float, Connection]](), asyncio.Semaphore(MOST_CONNECTIONS), []

    async def send(body: Body) -> None:
        async with places, asyncio.timeout(60):
            while not idle.empty():
                since, connection = idle.get_nowait()
                if time.perf_counter() - since < 2:  # The server closes one that has been idle for five seconds.
                    break
                connection.writer.close()
            else:
                connection = await Connection.open(server)
            outcomes[(await connection.post("stitch", body))[0]] += 1
            idle.put_nowait((time.perf_counter(), connection))

    async def send_or_note(body: Body) -> None:
        try:
            await send(body)
        except (OSError, EOFError) as error:
            outcomes[type(error).__name__] += 1

    started, sent = time.perf_counter(), 0
    async with asyncio.TaskGroup() as group:
        while (elapsed := time.perf_counter() - started) < seconds:
            for body in islice(bodies, int(elapsed * rate) - sent):
                group.create_task(send_or_note(body))
                sent += 1
            if elapsed >= len(memory) * seconds / 100:
                memory.append(server.process.memory_info().rss / 1e6)
            await asyncio.sleep(0.005)
    while not idle.empty():
        idle.get_nowait()[1].writer.close()

    answered, refused = outcomes.pop(200, 0), outcomes.pop(503, 0)
    fifths = [max(memory[len(memory) * fifth // 5 : len(memory) * (fifth + 1) // 5]) for fifth in range(5)]
    print(f"{seconds:g} s at twice the capacity, {rate:,.0f} requests a second")
    print(
        f"  {sent:,} sent: {answered:,} answered, {refused:,} refused with 503, {outcomes.total()} otherwise (goal 0)"
    )
    if outcomes:
        print(f"  otherwise: {dict(outcomes)}")
    print(f"  peak memory in each fifth of the run: {', '.join(f'{peak:.0f}' for peak in fifths)} MB (goal flat)")


def completion_requests(number: int) -> tuple[list[Body], list[tuple[Table, str]]]:
    """Spread over the development prompts, as bodies and as Python's arguments."""
    prompts, tables = [json.loads(line) for line in PROMPTS.read_bytes().splitlines()], dict[str, Table]()
    calls = []
    for prompt in prompts[:: max(1, len(prompts) // number)][:number]:
        table = Table.load(PROMPTS.with_name(prompt["table"]), title=prompt.get("title"))
        calls.append((tables.setdefault(prompt["table"], table), prompt["prefix"]))
    spelt = {table: {"header": table.header, "rows": table.rows, "title": table.title} for table in tables.values()}
    return [{"table": spelt[table], "prefix": prefix} for table, prefix in calls], calls


async def run(folder: Path, rows: int, seconds: float) -> None:
    (shop := folder / "shop.toml").write_text(TEMPLATE, encoding="utf-8")
    write_catalogue(folder / "shop.csv", rows)
    with (folder / "shop.csv").open(encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    bodies = [{"template": "shop", "records": [record]} for record in records]
    questions, calls = completion_requests(rows // 5)
    template, few = Template.load(shop), rows // 20

    def renderer(stitcher: Stitcher) -> Callable[[int], str]:
        return lambda place: next(stitcher.render(template, [records[place]])).text

    with serving("--template", shop, "--no-cache") as server:
        await many_clients(server, "stitch", bodies[:1])  # as the command's first row is not timed either
        await many_clients(server, "complete", questions[:1])
        print(f"{CLIENTS} clients against the batch command, cache off, texts a second")
        served = await many_clients(server, "stitch", bodies)
        report_throughput("stitch", batch_command(folder, "stitch", records, "-t", shop, "--no-cache"), served)
        completed = await many_clients(server, "complete", questions)
        report_throughput("complete", batch_command(folder, "complete", questions), completed)

        print("One client against the same call in Python, median milliseconds")
        await report_latency("stitch", server, "stitch", bodies[:few], renderer(Stitcher.load(cache=False)))
        with serving("--template", shop, "--only", "stitch") as caching:
            render = renderer(Stitcher.load())
            await report_latency("stitch, from the cache", caching, "stitch", bodies[:1] * few, lambda _: render(0))
        completer = Completer.load()
        await report_latency(
            "complete", server, "complete", questions[:few], lambda n: completer.complete(*calls[n]).text
        )

        if seconds:
            named = (record | {"name": f"{record['name']}{n}"} for n, record in zip(count(), cycle(records)))
            fresh = ({"template": "shop", "records": [record]} for record in named)
            await report_overload(server, fresh, 2 * served[0], seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=300, help="of overload; 0 leaves it out (default: 300)")
    parser.add_argument("--rows", type=int, default=2000, help="for throughput; a fifth as many completions")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(Path(folder), arguments.rows, arguments.seconds))
    from peer import signature  # last, since it loads large libraries

    print(signature())


if __name__ == "__main__":
    main()
