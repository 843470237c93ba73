"""The five metrics of the E2E NLG Challenge (Dušek et al., 2020)."""

import math
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

References = Sequence[Sequence[str]]  # several for each text

_NIST_ORDER = 5
# The words that Stanford's PTBTokenizer finds in E2E's texts, less punctuation. That one needs Java.
_PTB_WORD = re.compile(r"\w+(?=n't\b)|n't\b|'(?:s|re|ll|ve|d|m)\b|\d+(?:[.,:]\d+)+|\w+(?:[-/]\w+)*|[£$%&+*]")


def scores(texts: Sequence[str], references: References) -> dict[str, float | None]:
    """METEOR is None where there is no Java."""
    said = {row: [_ptb(text)] for row, text in enumerate(texts)}
    wanted = {row: [_ptb(reference) for reference in own] for row, own in enumerate(references)}
    return {
        "BLEU": bleu(texts, references),
        "NIST": nist(texts, references),
        "METEOR": 100 * Meteor().compute_score(wanted, said)[0] if shutil.which("java") else None,
        "ROUGE-L": 100 * Rouge().compute_score(wanted, said)[0],
        "CIDEr": Cider().compute_score(wanted, said)[0],
    }


def bleu(texts: Sequence[str], references: References) -> float:
    return BLEU(lowercase=True, tokenize="13a").corpus_score(texts, list(zip_longest(*references))).score


def nist(texts: Sequence[str], references: References) -> float:
    """As mteval-v13a computes it (Doddington, 2002), in lower case."""
    tokenise = Tokenizer13a()
    said = [tokenise(text.lower()).split() for text in texts]
    wanted = [[tokenise(reference.lower()).split() for reference in own] for own in references]
    seen: Counter[tuple[str, ...]] = Counter()
    matches: Counter[tuple[str, ...]] = Counter()
    for words, own in zip(said, wanted, strict=True):
        most: Counter[tuple[str, ...]] = Counter()
        for reference in own:
            most |= (grams := _grams(reference))
            seen.update(grams)
            seen[()] += len(reference)
        matches.update(_grams(words) & most)
    totals = Counter(len(gram) for words in said for gram in _grams(words).elements())
    information = sum(n * math.log2(seen[gram[:-1]] / seen[gram]) / totals[len(gram)] for gram, n in matches.items())
    ratio = totals[1] / (seen[()] * len(wanted) / sum(map(len, wanted)))
    # The penalty is set to halve the score of texts two thirds as long as the references.
    return information * 0.5 ** ((math.log(ratio) / math.log(1.5)) ** 2) if 0 < ratio < 1 else information


def _grams(words: Sequence[str]) -> Counter[tuple[str, ...]]:
    spans = ((start, start + size) for size in range(1, _NIST_ORDER + 1) for start in range(len(words) - size + 1))
    return Counter(tuple(words[start:end]) for start, end in spans)


def _ptb(text: str) -> str:
    return " ".join(_PTB_WORD.findall(text.lower().replace("’", "'"))).replace("£", "#")
