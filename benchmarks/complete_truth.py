"""Prints completions of real sentences from test tables, with the cells that they cite, for a reader to label."""

import argparse
import random
from pathlib import Path

from d2t.runtime import Completer
from d2t.train.complete.benchmark import benchmark_pairs
from d2t.train.complete.datasets import TabFact


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with tabfact/, logic2text/ and logicnlg/")
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--model", type=Path, metavar="BUNDLE")
    parser.add_argument("--completions", type=int, default=100, help="how many offered ones to print")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    tabfact, generator = TabFact(arguments.data / "tabfact"), random.Random(arguments.seed)
    sets = [tabfact.logical(arguments.data / name, arguments.split) for name in ("logic2text", "logicnlg")]
    shuffled = [generator.sample(sentences, len(sentences)) for sentences in sets]
    completer, asked, offered = Completer.load(arguments.model, threads=1), 0, 0
    for sentence in (sentence for both in zip(*shuffled, strict=False) for sentence in both):
        if not (pairs := benchmark_pairs(sentence)):
            continue
        pair, asked = generator.choice(pairs), asked + 1
        completion = completer.complete(pair.table, pair.prefix)
        if completion.text:
            offered += 1
            print(f"{offered}. {pair.prefix} >>{completion.text} || the writer: {pair.target}")
            show_sources(pair.table, completion)
        if offered == arguments.completions:
            break
    print(f"Offered {offered} of {asked}: {offered / asked:.1%}")


def show_sources(table, completion):
    for citation in completion.citations:
        if not citation.cells:
            print(f"    {citation.op}: {table.title}")
        elif citation.query:
            print(f"    {table.header[citation.query.column]}: {citation.query.to_dict()}")
        if citation.op in ("cell", "max", "min"):
            row = table.rows[citation.cells[0][0]]
            print("    " + "; ".join(f"{name}={cell[:40]}" for name, cell in zip(table.header, row, strict=True)))


if __name__ == "__main__":
    main()
