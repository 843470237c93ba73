"""Scores completions against the TWT benchmark's references."""

from collections.abc import Sequence
from statistics import fmean, median

import torch
from sacrebleu.metrics.bleu import BLEU

from d2t.runtime.errors import D2TError
from d2t.train.complete import metrics
from d2t.train.complete.examples import Pair

_BLEURT_BATCH = 32


def statistics(pairs: Sequence[Pair]) -> dict[str, str]:
    """As in the paper's Table 1."""
    tables = {pair.table for pair in pairs}
    rows, columns = [len(table.rows) for table in tables], [len(table.header) for table in tables]
    return {
        "pairs": f"{len(pairs):,}",
        "prefix tokens": f"{fmean(len(pair.prefix.split()) for pair in pairs):.1f}",
        "target tokens": f"{fmean(len(pair.target.split()) for pair in pairs):.1f}",
        "rows (mean/median)": f"{fmean(rows):.1f}/{median(rows):g}",
        "columns (mean/median)": f"{fmean(columns):.1f}/{median(columns):g}",
    }


def scores(pairs: Sequence[Pair], texts: Sequence[str]) -> dict[str, float]:
    """Percentages, except for the characters saved. Silence scores 0 on each."""
    both = list(zip(pairs, texts, strict=True))
    covered = [metrics.fact_coverage(pair.table, text, pair.target) for pair, text in both]
    bleu = BLEU(lowercase=True, force=True).corpus_score(texts, [[pair.target for pair in pairs]])
    return {
        "offered": 100 * fmean(map(bool, texts)),
        "BLEU": bleu.score,
        "EM@1": 100 * fmean(metrics.exact_match(text, pair.target, 1) for pair, text in both),
        "EM@2": 100 * fmean(metrics.exact_match(text, pair.target, 2) for pair, text in both),
        "characters saved": fmean(metrics.characters_saved(text, pair.target) for pair, text in both),
        "fact coverage": 100 * fmean([share for share in covered if share is not None] or [0]),
        "PARENT": 100 * fmean(metrics.parent(pair.table, text, pair.target) for pair, text in both),
    }


def bertscore(pairs: Sequence[Pair], texts: Sequence[str], model: str) -> float:
    """F1, rescaled so that unrelated sentences score 0. So does silence, on which the library would fail."""
    from bert_score import score

    offered = [(text.strip(), pair.target) for pair, text in zip(pairs, texts, strict=True) if text.strip()]
    if not offered:
        return 0.0
    candidates, references = map(list, zip(*offered, strict=True))
    try:
        _, _, f1 = score(candidates, references, model_type=model, lang="en", rescale_with_baseline=True)
    except (KeyError, OSError) as error:
        raise D2TError(f"BERTScore cannot use {model} ({error}). Name another with --bertscore, or none.") from error
    return float(f1.sum()) / len(pairs)


@torch.inference_mode()
def bleurt(pairs: Sequence[Pair], texts: Sequence[str], checkpoint: str) -> float:
    """`checkpoint` is a BLEURT model as transformers saves one: a BERT with one output for a reference and a text."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    try:
        model = AutoModelForSequenceClassification.from_pretrained(checkpoint).eval()
        tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    except (OSError, ValueError) as error:
        raise D2TError(f"{checkpoint} is no BLEURT checkpoint in the format of transformers: {error}") from error
    references, found = [pair.target for pair in pairs], []
    for start in range(0, len(pairs), _BLEURT_BATCH):
        batch = slice(start, start + _BLEURT_BATCH)
        inputs = tokenizer(references[batch], list(texts[batch]), padding=True, truncation=True, return_tensors="pt")
        found += model(**inputs).logits[:, 0].tolist()
    return fmean(found)
