"""A catalogue from file to file, from a cold cache: speed against two peers, memory, and the cache's hit rate.

    python benchmarks/catalogue.py [--rows 1000000]

Each run is a fresh process, timed from its start to its exit. Memory is the peak of all its processes together.
"""

import argparse
import csv
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psutil

TEMPLATE = """
plans = ["name | kind | brand | material | colour | weight | warranty | rating | price"]

[units]
name = "The {name}"
kind = "{kind}"
brand = "by {brand}"
material = "made of {material}"
colour = "in {colour}"
weight = "weighs {weight} kg"
warranty = "{warranty}-year warranty"
rating = "rated {rating} out of 5"
price = "costs {price | currency('GBP')}"
"""

JINJA_PEER = """
import csv, sys
from jinja2 import Environment

environment = Environment()
environment.filters["article"] = lambda noun: "an" if noun[0] in "aeiou" else "a"
environment.filters["pounds"] = lambda price: f"£{float(price):,.2f}".removesuffix(".00")
template = environment.from_string(
    "The {{ name }} is {{ kind | article }} {{ kind }} by {{ brand }}"
    "{% if material %}, made of {{ material }}{% endif %} in {{ colour }}. It weighs {{ weight }} kg"
    "{% if warranty %} and has a {{ warranty }}-year warranty{% endif %}."
    "{% if rating %} It is rated {{ rating }} out of 5.{% endif %} It costs {{ price | pounds }}."
)
with open(sys.argv[1], encoding="utf-8", newline="") as source, open(sys.argv[2], "w", encoding="utf-8") as output:
    for record in csv.DictReader(source):
        output.write(template.render(record) + "\\n")
"""

KINDS, MATERIALS, COLOURS, SYLLABLES = (
    re.split(r",\s+", words)
    for words in (
        """desk, bookcase, armchair, sofa, stool, wardrobe, sideboard, mirror, rug, ottoman, bench, cot, hammock, easel,
        floor lamp, desk lamp, dining table, coffee table, office chair, bar stool, bed frame, shoe rack, coat stand,
        kettle, toaster, blender, saucepan, frying pan, teapot, vase, planter, clock, backpack, suitcase, umbrella,
        tent, sleeping bag, bicycle, helmet, jacket, raincoat, watch, speaker, keyboard, monitor, radio, drill, ladder,
        toolbox, barbecue""",
        "oak, walnut, pine, bamboo, steel, aluminium, cast iron, glass, linen, wool, leather, recycled plastic",
        "black, white, grey, navy, olive, red, teal, cream, burnt orange, sky blue, forest green, pale pink",
        "al, bra, cor, den, el, fin, gar, hol, is, jun, kel, lor, mar, nor, os, pen, quil, ros, sel, tor, ul, ven, yar",
    )
)
NEVER_HIT_ROWS = 2000
PEER_ROWS = 96


class Run(NamedTuple):
    rate: float  # rows a second
    megabytes: float
    hit_rate: float


def write_catalogue(path: Path, rows: int, *, free_text: bool = False) -> None:
    """Unique names and prices, three optional fields, six to nine units. `free_text` makes every kind different."""
    draw = random.Random(0)
    brands = ["".join(draw.choices(SYLLABLES, k=3)).title() for _ in range(500)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "kind", "brand", "material", "colour", "weight", "warranty", "rating", "price"])
        for row in range(rows):
            serial = row * 7919 % rows if rows % 7919 else row  # each once, out of order
            kind = draw.choice(KINDS)
            if free_text:
                kind = f"{COLOURS[row % 12]} {MATERIALS[row // 12 % 12]} {KINDS[row // 144 % len(KINDS)]}"
            writer.writerow(
                [
                    f"{row:07}",
                    f"{''.join(draw.choices(SYLLABLES, k=draw.randint(2, 3))).title()} {serial}",
                    kind,
                    draw.choice(brands),
                    draw.choice(MATERIALS) * (draw.random() < 0.7),
                    draw.choice(COLOURS),
                    draw.randint(1, 900) / 10,
                    draw.choice(["", "", "1", "2", "5", "8", "10"]),
                    draw.randint(25, 50) / 10 if draw.random() < 0.6 else "",
                    f"{(499 + serial) / 100:.2f}",
                ]
            )


def measure(rows: int, *command: str | Path) -> Run:
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True)
    while True:
        try:
            _, report = process.communicate(timeout=0.25)
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in (process, *process.children())))
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(report)
    misses = re.search(r"Cache misses: ([\d,]+)", report)
    return Run(rows / seconds, peak / 1e6, 1 - int(misses[1].replace(",", "")) / rows if misses else 0)


def stitch(records: Path, rows: int, output: str, *options: str) -> Run:
    template, written = records.with_name("shop.toml"), records.with_name(output)
    template.write_text(TEMPLATE, encoding="utf-8")
    serve = "import sys; from d2t.runtime.cli import main; sys.exit(main())"
    run = measure(rows, "-c", serve, "stitch", records, "--template", template, "-o", written, *options)
    with written.open(encoding="utf-8") as lines:
        assert sum(1 for _ in lines) == rows
    written.unlink()
    return run


def t5_rate(records: Path) -> float:
    """The peer reads each row's fields, and writes as many tokens as the Jinja text has."""
    from peer import THREAD_COUNTS, Peer, best_rates

    with records.open(encoding="utf-8") as rows, records.with_name("jinja.txt").open(encoding="utf-8") as lines:
        sources = [" | ".join(filter(None, row[1:])) for row in islice(csv.reader(rows), 1, PEER_ROWS + 1)]
        texts = list(islice(lines, PEER_ROWS))
    peers = {threads: Peer(threads) for threads in THREAD_COUNTS}
    lengths = [peers[1].count(text) for text in texts]
    jobs = {str(threads): partial(peer.write, sources, lengths, 32) for threads, peer in peers.items()}
    return max(best_rates(jobs, len(sources), repeats=2).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    tenth = max(rows // 10, 1)
    fresh = min(NEVER_HIT_ROWS, tenth)

    with tempfile.TemporaryDirectory() as folder:
        large, small, unique = (Path(folder, f"{name}.csv") for name in ("large", "small", "unique"))
        write_catalogue(large, rows)
        write_catalogue(small, tenth)
        write_catalogue(unique, fresh, free_text=True)
        jinja = measure(rows, "-c", JINJA_PEER, large, Path(folder, "jinja.txt"))
        ours = stitch(large, rows, "out.txt")
        alone = stitch(large, rows, "out.txt", "--workers", "1")
        smaller = stitch(small, tenth, "out.txt")
        spans = stitch(small, tenth, "out.jsonl")
        never = stitch(unique, fresh, "out.txt")
        t5 = t5_rate(large)

    from peer import signature

    print(f"{signature()}\n{'CSV to a file':<44}{'rows/s':>9}{'x Jinja':>9}{'x T5':>7}{'hit rate':>10}{'MB':>6}")
    for name, run in {
        f"{rows:,} rows to text": ours,
        f"{rows:,} rows to text, --workers 1": alone,
        f"{tenth:,} rows to text": smaller,
        f"{tenth:,} rows to JSON Lines": spans,
        f"{fresh:,} rows that never hit the cache": never,
    }.items():
        ratios = f"{run.rate / jinja.rate:>9.2f}{run.rate / t5:>7,.0f}"
        print(f"{name:<44}{run.rate:>9,.0f}{ratios}{run.hit_rate:>10.2%}{run.megabytes:>6.0f}")
    print(f"{'Jinja, with no model':<44}{jinja.rate:>9,.0f}")
    print(f"{f'CTranslate2 int8 t5-small, {min(PEER_ROWS, rows)} rows':<44}{t5:>9,.1f}")
    print(f"Ten times the rows take {ours.megabytes / smaller.megabytes:.2f} times the memory.")


if __name__ == "__main__":
    main()
