"""d2t-train eval e2e"""

import argparse
from importlib.metadata import version
from pathlib import Path

from d2t.runtime import Stitcher, Template
from d2t.runtime.cli.options import add_model_options
from d2t.runtime.cli.program import ALL_DONE
from d2t.runtime.errors import D2TError
from d2t.runtime.files import open_output, open_text
from d2t.train.stitch import e2e


def add_parser(benchmarks: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = benchmarks.add_parser("e2e", help="score the stitcher on the E2E restaurant data")
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a file with the columns mr and ref, such as testset_w_refs.csv")
    add("--template", type=Path, default=e2e.TEMPLATE, metavar="T.toml", help="default: as examples/e2e.toml")
    add("--seed", type=int, default=0, metavar="N", help="picks among the template's plans and candidates")
    add("--outputs", type=Path, metavar="FILE", help="score another system's texts instead, one to a line")
    add("-o", "--output", type=Path, metavar="OUT", help="save the stitcher's texts")
    add_model_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from d2t.train.stitch.scores import scores

    items = e2e.read_items(arguments.data)
    records, references = [item.record for item in items], [item.references for item in items]
    if arguments.outputs:
        systems = {arguments.outputs.name: _read_outputs(arguments.outputs, len(items))}
    else:
        systems = _stitch(arguments, records)
    print(f"{arguments.data.name}: {len(items)} records, {sum(map(len, references))} references")
    print(f"sacrebleu {version('sacrebleu')} (13a, lower case), pycocoevalcap {version('pycocoevalcap')}")
    for name, texts in systems.items():
        figures = [
            f"{metric} needs Java, which is not installed" if score is None else f"{metric} {score:.2f}"
            for metric, score in scores(texts, references).items()
        ]
        dropped, changed = e2e.slot_faults(texts, records)
        print(f"{name}: {', '.join(figures)}; texts with a slot dropped {dropped}, changed {changed}")
    return ALL_DONE


def _stitch(arguments: argparse.Namespace, records: list[dict[str, str]]) -> dict[str, list[str]]:
    stitcher = Stitcher.load(
        arguments.model, device=arguments.device, threads=arguments.threads, batch_size=arguments.batch_size
    )
    results = list(stitcher.render(Template.load(arguments.template), records, seed=arguments.seed))
    if arguments.output:
        with open_output(arguments.output) as output:
            output.write("".join(f"{result.text}\n" for result in results).encode())
    return {
        f"model {stitcher.fingerprint[:8]}, seed {arguments.seed}": [result.text for result in results],
        "control, joined by a fixed rule": [e2e.joined_by_rule(result) for result in results],
    }


def _read_outputs(path: Path, expected: int) -> list[str]:
    """Plain lines, or the challenge's own format: a header, then a meaning representation and a text on each line."""
    with open_text(path) as lines:
        rows = [line.strip().split("\t") for line in lines if line.strip()]
    texts = [row[-1].strip('"') for row in rows if row[0].lower() != "mr"]
    if len(texts) != expected:
        raise D2TError(f"{path} has {len(texts)} texts, and the data has {expected} records. Give one text for each.")
    return texts
