"""The CUDA kernels' jobs in plain PyTorch, with no loop over rows or positions, as peers for gpu.py."""

import torch
from torch.nn import functional

from d2t.cpp_ops import ANCHOR, FIRST_PIECE, PAD, PLACEHOLDER


def expand_placeholders(tokens, origins, confidence, is_open, counts, max_join, multiple):
    present, classes = tokens != PAD, torch.arange(counts.shape[-1], device=tokens.device)
    gaps, places = origins.long(), torch.arange(tokens.shape[1], device=tokens.device)
    depth = places - (places * (tokens == ANCHOR)).cummax(1).values
    asked = present & is_open.bool().gather(1, gaps)
    room = max_join - torch.zeros_like(is_open).scatter_add(1, gaps, (tokens > ANCHOR).int())
    left, added, probability = room, torch.zeros_like(tokens), torch.ones_like(confidence)
    for step in range(max_join + 1):  # Each choice in a join limits the next.
        best, count = (counts * (classes <= left.gather(1, gaps)[..., None])).max(-1)
        now = asked & (depth == step)
        count = (count * now).int()
        added, left = added + count, left.scatter_add(1, gaps, -count)
        probability = probability.scatter_reduce(1, gaps, torch.where(now, best, 1.0), "prod")
    confidence = torch.where(left < room, confidence * probability, confidence.minimum(probability))

    ends = (present + added).cumsum(1)
    width = -(-int(ends.max()) // multiple) * multiple
    new_places = torch.arange(width, device=tokens.device).repeat(len(tokens), 1)
    parents = torch.searchsorted(ends, new_places, right=True).clamp(max=tokens.shape[1] - 1)
    is_old, used = new_places == (ends - added - 1).gather(1, parents), new_places < ends[:, -1:]
    new_tokens = torch.where(is_old, tokens.gather(1, parents), PLACEHOLDER) * used
    return new_tokens, origins.gather(1, parents) * used, confidence, added.sum(1)


def fill_placeholders(tokens, origins, confidence, pieces):
    blank, (sureness, piece) = tokens == PLACEHOLDER, pieces.max(-1)
    ranks = blank.cumsum(1) * blank  # from 1, and 0 for every other position
    in_order = functional.pad(torch.zeros_like(sureness), (0, 2)).scatter(1, ranks, sureness * blank)
    left, right = in_order.gather(1, (ranks - 1).clamp(min=0)), in_order.gather(1, ranks + 1)
    fills = blank & (sureness > left) & (sureness >= right)
    confidence = confidence.scatter_reduce(1, origins.long(), torch.where(fills, sureness, 1.0), "prod")
    return torch.where(fills, FIRST_PIECE + piece, tokens), confidence, (blank & ~fills).sum(1)


def likeliest_symbols(vocabulary, pointer, gate, symbols, required, count):
    written = functional.pad((1 - gate[:, None]) * vocabulary, (0, pointer.shape[1]))
    mixed = written.scatter_add(1, symbols.clamp(min=0).long(), gate[:, None] * pointer * (symbols >= 0))
    probabilities, top = mixed.topk(count)
    return top, torch.cat([probabilities, mixed.gather(1, required.long())], 1)
