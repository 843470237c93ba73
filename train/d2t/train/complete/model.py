"""The TWT model (Li et al., 2021): an encoder over the table, and a decoder that writes or copies."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from d2t.runtime.complete.config import Config
from d2t.runtime.complete.positions import FIRST_MARK, LABEL, MARK_VALUES, TABLE_MARKS, TEXT, VISIBLE, Marks
from d2t.train.complete.layers import KeysAndValues, Stack, mask_bias

COPY_WEIGHT = 0.4  # the paper's λ
POINTER_WIDTH = 128


class Memory(NamedTuple):
    """What the decoder needs of the source, worked out once."""

    cross: Sequence[KeysAndValues]
    bias: Tensor  # [batch, source]: hides padding and whatever is not visible
    keys: Tensor  # [batch, source, POINTER_WIDTH]


class Prediction(NamedTuple):
    vocabulary: Tensor  # [batch, length, symbols]
    pointer: Tensor  # [batch, length, source]
    gate: Tensor  # [batch, length]: the probability of copying


class CompletionModel(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, shape = config, config.shape
        self.tokens = nn.Embedding(shape.tokens, shape.width)
        self.encoder, self.decoder = Stack(shape, decoder=False), Stack(shape, decoder=True)
        self.output = nn.Linear(shape.width, config.symbols)
        # T5's embeddings are about 500 times the size of BERT's, and its last states a fifth of the size.
        self._mark_scale, self._state_scale = (16.0, 5.0) if shape.family == "t5" else (0.03, 1.0)
        marks = len(Marks._fields)
        self._used_marks = [
            mark
            for mark in range(marks)
            if (config.parts.table_embeddings if mark < TABLE_MARKS else config.parts.hints)
        ]
        self.marks = nn.Parameter(torch.randn(marks * MARK_VALUES, shape.width) * 0.25)
        self.affinity = nn.Parameter(torch.randn(shape.width) * 0.5)
        # Marks also skip the layers, so that the pointer can use them from the first step.
        self.skip = nn.Linear(shape.width, shape.width, bias=False)
        self.key, self.query = nn.Linear(shape.width, POINTER_WIDTH), nn.Linear(shape.width, POINTER_WIDTH)
        self.gate_of_context, self.gate_of_state = nn.Linear(POINTER_WIDTH, 1), nn.Linear(2 * shape.width, 1)

    def encode(self, source: Tensor, cues: Tensor) -> Memory:
        text, label, marks = self._embed(source)
        if self.config.parts.hints:
            marks = marks + self._likeness(label, cues)[..., None] * self.affinity
        present = source[..., FIRST_MARK] > 0
        states, _ = self.encoder(text + label + self._mark_scale * marks, present, present[:, None])
        if self._used_marks:
            states = states + self.skip(marks) / self._state_scale
        visible = source[..., VISIBLE] > 0 if self.config.parts.visibility else present
        cross = [layer.cross.keys_and_values(states) for layer in self.decoder.layers]  # type: ignore[union-attr, operator]
        return Memory(cross, mask_bias(visible, states), self.key(states * self._state_scale))

    def decode(
        self, inputs: Tensor, present: Tensor, allowed: Tensor, memory: Memory, past: Sequence[KeysAndValues] = ()
    ) -> tuple[Tensor, list[KeysAndValues]]:
        """For each input, its last state beside its own embedding: [batch, length, 2 * width]."""
        text, label, marks = self._embed(inputs)
        embedded = text + label + self._mark_scale * marks
        cross = [(seen, memory.bias[:, None, None]) for seen in memory.cross]
        states, cache = self.decoder(embedded, present, allowed, past, cross)
        return torch.cat([states * self._state_scale, embedded / (2 * self._mark_scale)], -1), cache

    def predict(self, features: Tensor, memory: Memory) -> Prediction:
        states = features[..., : self.config.shape.width]
        logits = self.output(states / self._state_scale).float()
        scores = (self.query(states) @ memory.keys.transpose(1, 2) * POINTER_WIDTH**-0.5 + memory.bias[:, None]).float()
        pointer = scores.softmax(-1)
        context = pointer.to(states.dtype) @ memory.keys
        opening = (self.gate_of_state(features) + self.gate_of_context(context))[..., 0].float()
        # The gate also opens with the pointer's best score, so a source with nothing that fits leaves it shut.
        gate = (opening + scores.amax(-1)).sigmoid()
        return Prediction(logits.softmax(-1), pointer, gate * float(self.config.parts.copy))

    def prefix_mask(self, present: Tensor, in_prefix: Tensor) -> Tensor:
        """[batch, length, length]: each position sees those before it, and perhaps the whole prefix."""
        places = torch.arange(present.shape[1], device=present.device)
        allowed = (places[None] <= places[:, None])[None]
        return (allowed | in_prefix[:, None] if self.config.parts.two_way_prefix else allowed) & present[:, None]

    def forward(
        self,
        source: Tensor,
        symbols: Tensor,
        cues: Tensor,
        inputs: Tensor,
        in_prefix: Tensor,
        targets: Tensor,
        weights: Tensor,
        copied: Tensor,
    ) -> Tensor:
        """The loss. `targets` is [batch, length, alternatives]: any of those symbols is right, and -1 is none."""
        memory, present = self.encode(source, cues), inputs[..., FIRST_MARK] > 0
        features, _ = self.decode(inputs, present, self.prefix_mask(present, in_prefix), memory)
        vocabulary, pointer, gate = self.predict(features, memory)
        writable = (targets >= 0) & (targets < self.config.symbols)
        written = (vocabulary.gather(-1, targets * writable) * writable).sum(-1)
        pointed = (pointer * (symbols[:, None, :, None] == targets[:, :, None]).any(-1)).sum(-1)
        losses = -((1 - gate) * written + gate * pointed + 1e-9).log()
        if self.config.parts.copy and self.config.parts.copy_loss:
            losses = losses + COPY_WEIGHT * copied * (1 - gate)
        return (losses * weights).sum() / weights.sum()

    def _embed(self, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        text = self.tokens(positions[..., 0])
        label, marks = torch.zeros_like(text), torch.zeros_like(text)
        if self.config.parts.whole_cells:
            text, label = self._pool(positions[..., TEXT]), self._pool(positions[..., LABEL])
        if self._used_marks:
            used = torch.tensor(self._used_marks, device=positions.device)
            values = positions.index_select(-1, used + FIRST_MARK)
            marks = (
                functional.embedding(values + used * MARK_VALUES, self.marks) * (values > 0)[..., None].to(text.dtype)
            ).sum(-2)
        return text, label, marks

    def _pool(self, tokens: Tensor) -> Tensor:
        vectors = self.tokens(tokens)
        present = (tokens > 0)[..., None].to(vectors.dtype)
        return (vectors * present).sum(-2) / present.sum(-2).clamp(min=1) ** 0.75

    def _likeness(self, label: Tensor, cues: Tensor) -> Tensor:
        """[batch, source]: how like each header is to the nearest cue, by the pretrained embeddings."""
        unit_label, unit_cues = (functional.normalize(v.float(), dim=-1) for v in (label, self.tokens(cues)))
        cosines = unit_label @ unit_cues.transpose(1, 2) * (cues > 0)[:, None].float()
        return (5 * (cosines.amax(-1) - 0.2).relu()).to(label.dtype)
