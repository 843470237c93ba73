"""What comes before and after each word of the vocabulary, counted over all the texts.

"known" is followed by "for", "born" follows "was", and "pepper" seldom follows "a". A CPU can count that in millions of
words within seconds, but can train on only a sliver of them, so the model is handed the counts.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import torch
from tokenizers import Tokenizer

_NEIGHBOURS = (
    *("of", "in", "to", "for", "by", "on", "at", "with", "from", "as", "the", "and", ",", "."),
    *("a an", "is was", "are were", "be been", "has have had", "it he she", "who which that", "will can would may"),
)
_KIND = {word: kind for kind, words in enumerate(_NEIGHBOURS) for word in words.split()}
_NUMBER, _OTHER = len(_NEIGHBOURS), len(_NEIGHBOURS) + 1
HABITS = 2 * (_OTHER + 1)
_WORD = re.compile(r"\w+|[,.]")
_PRIOR_WEIGHT = 3  # A word is taken to have been seen this often among average neighbours.


def count_habits(paragraphs: Iterable[str], tokenizer: Tokenizer) -> torch.Tensor:
    """[vocabulary, HABITS]: how each token's neighbours differ from the average token's."""
    neighbours: Counter[tuple[str, str]] = Counter()
    for paragraph in paragraphs:
        neighbours.update(pairwise(_WORD.findall(paragraph.lower())))
    vocabulary = tokenizer.get_vocab()
    places, counts = [], []
    for (left, right), count in neighbours.items():
        for side, (word, neighbour) in enumerate(((left, right), (right, left))):
            if word in vocabulary:
                places.append(
                    (vocabulary[word], side, _KIND.get(neighbour, _NUMBER if neighbour.isdigit() else _OTHER))
                )
                counts.append(float(count))
    table = torch.zeros(tokenizer.get_vocab_size(), 2, HABITS // 2)
    table.index_put_(tuple(torch.tensor(places, dtype=torch.long).view(-1, 3).T), torch.tensor(counts), accumulate=True)
    prior = torch.nn.functional.normalize(table.sum(0) + 1, p=1, dim=-1)
    shares = (table + _PRIOR_WEIGHT * prior) / (table.sum(-1, keepdim=True) + _PRIOR_WEIGHT)
    return 4 * (shares.sqrt() - prior.sqrt()).flatten(1)
