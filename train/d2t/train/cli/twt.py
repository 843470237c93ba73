"""d2t-train eval twt"""

import random
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from d2t.runtime import Completer
from d2t.runtime.cli.options import Bundle, Hardware
from d2t.runtime.cli.program import ALL_DONE, count
from d2t.runtime.errors import D2TError, RecordError
from d2t.train.extra import require_training_libraries


def twt(
    data: Annotated[Path, Argument(metavar="DATA", help="TabFact's folder, or JSON Lines: ToTTo, FeTaQA or your own.")],
    *,
    split: Annotated[Literal["val", "test"], Option(help="Of a folder.")] = "test",
    sample: Annotated[int | None, count("Score this many pairs of each data set. Default: all.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Picks the sample.")] = 0,
    threshold: Annotated[float, Option(metavar="P", help="The paper's models always answer.")] = 0,
    beams: Annotated[int, count("Drafts to weigh at each step.")] = 1,
    bertscore: Annotated[
        str, Option(metavar="MODEL|none", help="The model for BERTScore.")
    ] = "distilbert-base-uncased",
    bleurt: Annotated[str | None, Option(metavar="CHECKPOINT", help="Also score with this BLEURT model.")] = None,
    model: Bundle = None,
    hardware: Hardware,
) -> int:
    """Score the completer on the TWT benchmark."""
    require_training_libraries()
    from d2t.train.complete import datasets, evaluation
    from d2t.train.complete.benchmark import benchmark_pairs

    completer = Completer.load(model, **hardware.keywords)
    print(
        f"model {completer.bundle.fingerprint[:8]}, threshold {threshold:g}, beams {beams}, seed "
        f"{seed}; sacrebleu {version('sacrebleu')} (13a, lower case), BERTScore with {bertscore}"
    )
    for name, sentences in datasets.load(data, split).items():
        pairs = [pair for sentence in sentences for pair in benchmark_pairs(sentence)]
        if not pairs:
            raise D2TError(f"{name} has no sentence with two facts from its table, so there is nothing to complete.")
        described = ", ".join(f"{what} {figure}" for what, figure in evaluation.statistics(pairs).items())
        print(f"{name}: sentences {len(sentences):,}, {described}")
        pairs = random.Random(seed).sample(pairs, min(sample or len(pairs), len(pairs)))
        requests, texts = ((pair.table, pair.prefix) for pair in pairs), []
        for result in completer.complete_many(requests, threshold=threshold, beams=beams):
            if isinstance(result, RecordError):
                raise D2TError(f"{name}: {result}")
            texts.append(result.text)
        figures = evaluation.scores(pairs, texts)
        if bertscore != "none":
            figures["BERTScore"] = evaluation.bertscore(pairs, texts, bertscore)
        if bleurt:
            figures["BLEURT"] = evaluation.bleurt(pairs, texts, bleurt)
        print(f"  on {len(pairs):,} pairs:", ", ".join(f"{what} {figure:.2f}" for what, figure in figures.items()))
    return ALL_DONE
