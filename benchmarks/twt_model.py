"""The completion model as twt_tables.py trains and decodes it: cheaply, and with none of the runtime's checks."""

from dataclasses import replace
from itertools import chain

import torch
from torch import nn

from d2t.runtime.complete.positions import FIRST_MARK, VISIBLE, stack
from d2t.train.complete import graphs
from d2t.train.complete.layers import mask_bias
from d2t.train.complete.model import CompletionModel, Memory


class ArmModel(CompletionModel):
    """Its token embeddings are frozen, and its output layer covers only the layout's writable tokens.

    Given `encodings`, the encoder is frozen too, and each table's states are kept there for all arms to share.
    """

    def __init__(self, layout, parts, weights, encodings=None):
        shape = replace(layout.config.shape, tokens=layout.writable)
        super().__init__(replace(layout.config, parts=parts, shape=shape))
        by_token = {name: weights[name][layout.originals] for name in ("tokens.weight", "output.weight", "output.bias")}
        self.load_state_dict(weights | {name: rows[: layout.writable] for name, rows in by_token.items()})
        self.tokens, self._encodings = nn.Embedding.from_pretrained(by_token["tokens.weight"]), encodings
        self.encoder.requires_grad_(encodings is None)

    def encode(self, source, cues):
        """Each table is encoded once, since its pairs differ only in what the decoder may see."""
        bare = source.clone()
        bare[..., VISIBLE] = 0
        distinct, tables = bare.unique(dim=0, return_inverse=True)
        memory = super().encode(distinct, cues[: len(distinct)]) if self._encodings is None else self._recall(distinct)
        cross = [tuple(part.index_select(0, tables) for part in layer) for layer in memory.cross]
        visible = source[..., VISIBLE if self.config.parts.visibility else FIRST_MARK] > 0
        return Memory(cross, mask_bias(visible, memory.keys), memory.keys.index_select(0, tables))

    def _recall(self, source):
        """A frozen encoder could not learn to read the table embeddings, so they only join its output."""
        states = nn.utils.rnn.pad_sequence([self._states(row[row[:, FIRST_MARK] > 0, 0]) for row in source], True)
        states = states + self.skip(self._embed(source)[-1]) / self._state_scale
        cross = [layer.cross.keys_and_values(states) for layer in self.decoder.layers]
        return Memory(cross, None, self.key(states * self._state_scale))

    def _states(self, tokens):
        if (key := tuple(tokens.tolist())) not in self._encodings:
            present = torch.ones_like(tokens, dtype=torch.bool)[None]
            self._encodings[key] = self.encoder(self.tokens(tokens)[None], present, present[:, None])[0][0]
        return self._encodings[key]


@torch.no_grad()
def greedy(model, layout, scenes, longest):
    """The likeliest token at each step, until the end token."""
    device = model.tokens.weight.device

    def padded(sequences, left=False):
        return torch.from_numpy(stack(sequences, max(map(len, sequences)), left=left)).to(device)

    source = padded([scene.source for scene in scenes])
    encoded = model.encode(source, torch.tensor([scene.cues for scene in scenes], device=device))
    memory = [encoded.bias, encoded.keys, *chain.from_iterable(encoded.cross)]
    outputs = graphs.prefix(model, padded([scene.prefix for scene in scenes], left=True), *memory)
    written, rows, symbols = [[] for _ in scenes], torch.arange(len(scenes), device=device), source[..., 0]
    for _ in range(longest):
        vocabulary, pointer, gate, *cache = outputs
        mixed = (vocabulary * (1 - gate[:, None])).scatter_add(1, symbols, pointer * gate[:, None])
        tokens = mixed.argmax(1)
        if not (going := tokens != layout.end).any():
            break
        if not going.all():
            tokens, rows, symbols = tokens[going], rows[going], symbols[going]
            memory, cache = [part[going] for part in memory], [part[going] for part in cache]
        for row, token in zip(rows.tolist(), tokens.tolist(), strict=True):
            written[row].append(token)
        outputs = graphs.step(model, padded([[layout.echo(token)] for token in tokens.tolist()]), *memory, *cache)
    return [layout.text(tokens) for tokens in written]
