"""d2t-train eval e2e"""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from d2t.runtime import Stitcher, Template
from d2t.runtime.cli.options import Bundle, Hardware
from d2t.runtime.cli.program import ALL_DONE
from d2t.runtime.errors import D2TError
from d2t.runtime.files import open_output, open_text
from d2t.runtime.files.output import refuse_to_overwrite
from d2t.train.extra import require_training_libraries
from d2t.train.stitch.e2e import TEMPLATE, joined_by_rule, read_items, slot_faults


def e2e(
    data: Annotated[Path, Argument(metavar="DATA", help="A file with the columns mr and ref: testset_w_refs.csv.")],
    *,
    template: Annotated[Path | None, Option(metavar="T.toml", help="Default: as examples/e2e.toml.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Picks among the template's plans and candidates.")] = 0,
    outputs: Annotated[Path | None, Option(metavar="FILE", help="Score another system's texts, one to a line.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="Save the stitcher's texts.")] = None,
    model: Bundle = None,
    hardware: Hardware,
) -> int:
    """Score the stitcher on the E2E restaurant data."""
    require_training_libraries()
    from d2t.train.stitch.scores import scores

    refuse_to_overwrite(output, data, template)
    items = read_items(data)
    records, references = [item.record for item in items], [item.references for item in items]
    if outputs:
        systems = {outputs.name: _read_outputs(outputs, len(items))}
    else:
        stitcher = Stitcher.load(model, **hardware.keywords)
        results = list(stitcher.render(Template.load(template or TEMPLATE), records, seed=seed))
        if output:
            with open_output(output) as file:
                file.write("".join(f"{result.text}\n" for result in results).encode())
        systems = {
            f"model {stitcher.fingerprint[:8]}, seed {seed}": [result.text for result in results],
            "control, joined by a fixed rule": [joined_by_rule(result) for result in results],
        }
    print(f"{data.name}: {len(items)} records, {sum(map(len, references))} references")
    print(f"sacrebleu {version('sacrebleu')} (13a, lower case), pycocoevalcap {version('pycocoevalcap')}")
    for name, texts in systems.items():
        figures = [
            f"{metric} needs Java, which is not installed" if score is None else f"{metric} {score:.2f}"
            for metric, score in scores(texts, references).items()
        ]
        dropped, changed = slot_faults(texts, records)
        print(f"{name}: {', '.join(figures)}; texts with a slot dropped {dropped}, changed {changed}")
    return ALL_DONE


def _read_outputs(path: Path, expected: int) -> list[str]:
    """Plain lines, or the challenge's own format: a header, then a meaning representation and a text on each line."""
    with open_text(path) as lines:
        rows = [line.strip().split("\t") for line in lines if line.strip()]
    texts = [row[-1].strip('"') for row in rows if row[0].lower() != "mr"]
    if len(texts) != expected:
        raise D2TError(f"{path} has {len(texts)} texts, and the data has {expected} records. Give one text for each.")
    return texts
