"""The scores of twt_tables.py as Markdown, beside those that Li et al. (2021) published."""

from collections import defaultdict

import numpy as np
from intervals import interval, paired_difference
from sacrebleu.metrics.bleu import BLEU

from d2t.train.complete import metrics

MEASURES = ("BLEU", "EM@1", "EM@2", "Characters saved", "Fact coverage", "PARENT")
NAMES = {
    "t5-plain": "plain T5",
    "bert-plain": "plain BERT2BERT",
    "t5-ours": "ours from T5",
    "bert-ours": "ours from BERT",
} | {
    f"{family.lower()}-no-{part.replace(' ', '-')}": f"{family}, no {part}"
    for family in ("T5", "BERT")
    for part in ("table embeddings", "visibility", "copy", "two-way prefix")
}
PUBLISHED = {
    "TabFact": {
        "t5-plain": (17.88, 24.68, 14.34, 4.82, 22.29, 2.87),
        "bert-plain": (15.33, 20.41, 11.06, 5.26, 20.28, 2.45),
        "t5-ours": (24.18, 37.31, 22.77, 7.86, 36.13, 6.90),
        "bert-ours": (18.69, 23.80, 13.77, 5.56, 23.49, 2.98),
        "t5-no-two-way-prefix": (24.13, 35.34, 22.09, 7.46, 33.56, 5.45),
        "bert-no-two-way-prefix": (16.45, 22.92, 12.88, 5.59, 22.05, 2.52),
    },
    "ToTTo": {  # The paper has these ablations on no other data.
        "bert-ours": (33.47, 39.01, 28.88, 14.48, 38.02, 10.22),
        "bert-no-table-embeddings": (33.31, 39.09, 28.78, 14.55, 38.23, 10.34),
        "bert-no-visibility": (30.82, 34.25, 24.48, 12.72, 31.46, 8.30),
        "bert-no-copy": (33.04, 38.37, 28.19, 14.47, 37.60, 10.15),
    },
}
CLAIMS = [
    ("t5-ours", "t5-plain"),
    ("bert-ours", "bert-plain"),
    ("t5-ours", "bert-ours"),
    *((f"{arm.partition('-')[0]}-ours", arm) for arm in NAMES if "-no-" in arm),
]
_BLEU = BLEU(lowercase=True, effective_order=True)


def report(pairs, texts):
    """`texts` has each arm's completions of `pairs`. The intervals draw whole tables, whose pairs are much alike."""
    counts = {arm: counts_by_table(pairs, texts[arm]) for arm in NAMES if arm in texts}
    scores, differences = [], []
    for arm, own in counts.items():
        scores.append([NAMES[arm], *(f"{interval(own[name], statistic(name)):.1f}" for name in MEASURES)])
        scores += [[source, *(f"*{figure:.1f}*" for figure in rows[0])] for source, rows in _published(arm)]
    for first, second in (claim for claim in CLAIMS if set(claim) <= set(counts)):
        gaps = [paired_difference(counts[first][name], counts[second][name], statistic(name)) for name in MEASURES]
        cells = (f"**{gap:+.1f}**" if gap.low * gap.high > 0 else f"{gap:+.1f}" for gap in gaps)
        differences.append([f"{NAMES[first]} less {NAMES[second]}", *cells])
        for source, rows in _published(first, second):
            differences.append([source, *(f"*{gap:+.1f}*".replace("-", "−") for gap in np.subtract(*rows))])
    sample = f"Scored on {len(pairs):,} pairs from {len({pair.table for pair in pairs}):,} tables."
    return "\n\n".join([sample, _markdown("Arm", scores), _markdown("Paired difference", differences)])


def counts_by_table(pairs, texts):
    """For each measure, a row for each table: BLEU's counts, or a sum of scores and how many there are."""
    sums = {name: defaultdict(int) for name in MEASURES}
    for pair, text in zip(pairs, texts, strict=True):
        bleu, covered = _BLEU.sentence_score(text, [pair.target]), metrics.fact_coverage(pair.table, text, pair.target)
        rows = (
            (*bleu.counts, *bleu.totals, bleu.sys_len, bleu.ref_len),
            (100 * metrics.exact_match(text, pair.target, 1), 1),
            (100 * metrics.exact_match(text, pair.target, 2), 1),
            (metrics.characters_saved(text, pair.target), 1),
            (0, 0) if covered is None else (100 * covered, 1),
            (100 * metrics.parent(pair.table, text, pair.target), 1),
        )
        for name, row in zip(MEASURES, rows, strict=True):
            sums[name][pair.table] += np.array(row, float)
    return {name: list(by_table.values()) for name, by_table in sums.items()}


def statistic(measure):
    return _bleu if measure == "BLEU" else lambda row: row[0] / row[1] if row[1] else 0.0


def _bleu(row):
    counts = [round(1e9 * mean) for mean in row]  # sacreBLEU wants whole numbers, and only their ratios matter.
    return BLEU.compute_bleu(counts[:4], counts[4:8], *counts[8:]).score


def _published(*arms):
    """The paper's rows for these arms, from the first data set that has them all, if one does."""
    sources = [source for source, rows in PUBLISHED.items() if set(arms) <= set(rows)]
    return [(f"*published, {source}*", [PUBLISHED[source][arm] for arm in arms]) for source in sources[:1]]


def _markdown(heading, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [[heading, *MEASURES], ["---"] * (1 + len(MEASURES)), *rows])
