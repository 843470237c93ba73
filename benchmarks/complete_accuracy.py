"""How often the completer is right, wrong or silent, by kind of prompt, on tables that it never trained on."""

import argparse
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from d2t.runtime import Completer, verify
from d2t.runtime.complete.options import DEFAULT_THRESHOLD
from d2t.runtime.complete.requests import read_requests

DATA = Path(__file__).parent / "data" / "complete"


def judge(prompt, completion, threshold):
    """An answer counts by its first cited value, or by its text if a value was half typed."""
    if not completion.text or completion.confidence < threshold:
        return "right" if prompt["answer"] is None else "silent"
    if prompt["answer"] is None:
        return "wrong"
    values = [citation for citation in completion.citations if citation.op != "header"]
    first = completion.text[values[0].start : values[0].end] if values else ""
    return "right" if re.match(f"(?:{prompt['answer']})", first) else "wrong"


def score(completer, split, threshold, show=()):
    path = DATA / split / "prompts.jsonl"
    prompts = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    requests = list(read_requests(path))
    completions = list(completer.complete_many(requests, threshold=threshold))
    tallies = defaultdict(Counter)
    for prompt, completion in zip(prompts, completions, strict=True):
        verdict = judge(prompt, completion, threshold)
        tallies[prompt["kind"]][verdict] += 1
        if verdict in show:
            print(f"{verdict}: {prompt['table']}: {prompt['prefix']} >{completion.text} ({completion.confidence:.2f})")
    print(
        f"{split}, threshold {threshold}\n| Kind | Prompts | Right | Wrong | Silent |\n| --- | --- | --- | --- | --- |"
    )
    for kind, tally in tallies.items():
        shares = " | ".join(f"{tally[verdict] / tally.total():.1%}" for verdict in ("right", "wrong", "silent"))
        print(f"| {kind} | {tally.total()} | {shares} |")
    faults = sum(bool(verify(table, completion)) for (table, _), completion in zip(requests, completions, strict=True))
    cited = sum(len(completion.citations) for completion in completions)
    print(f"{cited} citations. Completions with a citation that fails or a name or number without one: {faults}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "dev2", "test"], default="test")
    parser.add_argument("--model", type=Path, help="a bundle (default: built in)")
    parser.add_argument("--threshold", type=float, default=DEFAULT_THRESHOLD)
    parser.add_argument("--show", nargs="*", default=(), choices=["right", "wrong", "silent"], help="print these")
    arguments = parser.parse_args()
    completer = Completer.load(arguments.model, threads=1)
    score(completer, arguments.split, arguments.threshold, arguments.show)


if __name__ == "__main__":
    main()
