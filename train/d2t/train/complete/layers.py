"""Transformer layers that can hold T5's weights or BERT's."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from d2t.runtime.complete.config import Shape

KeysAndValues = tuple[Tensor, Tensor]  # each [batch, heads, length, head width]
HIDDEN = -1e4  # added to a masked score; it fits in fp16
BERT_POSITIONS = 512
_BUCKETS, _FAR = 32, 128  # T5's relative positions


def norm(shape: Shape) -> nn.Module:
    return RootMeanSquareNorm(shape.width) if shape.family == "t5" else nn.LayerNorm(shape.width, eps=1e-12)


class RootMeanSquareNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, states: Tensor) -> Tensor:
        wide = states.float()
        return self.weight * (wide / torch.sqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(self.weight.dtype)


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        inner, bias = shape.heads * shape.head_width, shape.family == "bert"
        self.q, self.k, self.v = (nn.Linear(shape.width, inner, bias) for _ in range(3))
        self.o = nn.Linear(inner, shape.width, bias)
        self.heads, self.scale = shape.heads, shape.head_width**-0.5 if bias else None

    def keys_and_values(self, states: Tensor) -> KeysAndValues:
        return self._split(self.k(states)), self._split(self.v(states))

    def forward(self, states: Tensor, seen: KeysAndValues, bias: Tensor) -> Tensor:
        scores = self._split(self.q(states)) @ seen[0].transpose(2, 3)  # [batch, heads, queries, keys]
        scores = scores * self.scale if self.scale else scores
        return self.o(((scores + bias).softmax(-1) @ seen[1]).transpose(1, 2).flatten(2))

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.heads, -1)).transpose(1, 2)


class Layer(nn.Module):
    """T5 normalises before each block, and BERT after."""

    def __init__(self, shape: Shape, *, decoder: bool) -> None:
        super().__init__()
        self.is_t5 = shape.family == "t5"
        self.attention, self.attention_norm = Attention(shape), norm(shape)
        if decoder:
            self.cross, self.cross_norm = Attention(shape), norm(shape)
        self.up = nn.Linear(shape.width, shape.hidden, not self.is_t5)
        self.down = nn.Linear(shape.hidden, shape.width, not self.is_t5)
        self.feed_norm = norm(shape)

    def forward(
        self, states: Tensor, bias: Tensor, past: KeysAndValues | None, memory: tuple[KeysAndValues, Tensor] | None
    ) -> tuple[Tensor, KeysAndValues]:
        inputs = self.attention_norm(states) if self.is_t5 else states
        seen = self.attention.keys_and_values(inputs)
        if past:
            seen = torch.cat([past[0], seen[0]], 2), torch.cat([past[1], seen[1]], 2)
        states = states + self.attention(inputs, seen, bias)
        states = states if self.is_t5 else self.attention_norm(states)
        if memory:
            states = self._block(states, self.cross_norm, lambda inputs: self.cross(inputs, *memory))
        activation = functional.relu if self.is_t5 else functional.gelu
        return self._block(states, self.feed_norm, lambda inputs: self.down(activation(self.up(inputs)))), seen

    def _block(self, states: Tensor, normalise: nn.Module, block: Callable[[Tensor], Tensor]) -> Tensor:
        return states + block(normalise(states)) if self.is_t5 else normalise(states + block(states))


class Stack(nn.Module):
    def __init__(self, shape: Shape, *, decoder: bool) -> None:
        super().__init__()
        self.is_t5 = shape.family == "t5"
        count = shape.decoder_layers if decoder else shape.encoder_layers
        self.layers = nn.ModuleList(Layer(shape, decoder=decoder) for _ in range(count))
        self.norm = norm(shape)
        size = (_BUCKETS, shape.heads) if self.is_t5 else (BERT_POSITIONS, shape.width)
        self.positions = nn.Parameter(torch.randn(size) * 0.02)
        self._buckets = [_bucket(distance, two_way=not decoder) for distance in range(-_FAR, _FAR + 1)]

    def forward(
        self,
        states: Tensor,
        present: Tensor,  # [batch, past + new]: which positions are not padding
        allowed: Tensor,  # [batch, new or 1, past + new]
        past: Sequence[KeysAndValues] = (),
        memory: Sequence[tuple[KeysAndValues, Tensor]] = (),
    ) -> tuple[Tensor, list[KeysAndValues]]:
        bias = mask_bias(allowed, states)[:, None]
        keys = torch.arange(present.shape[1], device=states.device)
        queries = keys[-states.shape[1] :]  # Adding a length would copy it to the GPU, which a CUDA graph forbids.
        if self.is_t5:
            distances = (keys[None] - queries[:, None]).clamp(-_FAR, _FAR) + _FAR
            buckets = functional.embedding(distances, torch.tensor(self._buckets, device=states.device)[:, None])[
                ..., 0
            ]
            bias = bias + functional.embedding(buckets, self.positions).permute(2, 0, 1)
        else:
            places = (present.long().cumsum(1) - 1).clamp(0, BERT_POSITIONS - 1).index_select(1, queries)
            states = self.norm(states + functional.embedding(places, self.positions))
        cache = []
        for number, layer in enumerate(self.layers):
            states, seen = layer(states, bias, past[number] if past else None, memory[number] if memory else None)
            cache.append(seen)
        return self.norm(states) if self.is_t5 else states, cache


def mask_bias(allowed: Tensor, like: Tensor) -> Tensor:
    return (1 - allowed.to(like.dtype)) * HIDDEN


def _bucket(distance: int, *, two_way: bool) -> int:
    """Raffel et al. (2020): one bucket for each short distance, then ever wider ones."""
    buckets = _BUCKETS // 2 if two_way else _BUCKETS
    side = buckets if two_way and distance > 0 else 0
    length, exact = abs(distance) if two_way else max(-distance, 0), buckets // 2
    if length < exact:
        return side + length
    return side + min(buckets - 1, exact + int(math.log(length / exact) / math.log(_FAR / exact) * (buckets - exact)))
