"""Transformer layers, normalised after each block as in BERT and in Vaswani et al. (2017)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

HIDDEN = -1e4  # as an attention bias: exp() of it is exactly 0, and fp16 holds it


@dataclass(frozen=True)
class Stack:
    layers: int
    width: int
    heads: int
    feed_forward: int


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, heads: int) -> Tensor:
    """[batch, queries, width] from keys and values of [batch, keys, width]."""
    queries, keys, values = (states.unflatten(-1, (heads, -1)).transpose(1, 2) for states in (queries, keys, values))
    return functional.scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2).flatten(2)


def padding_bias(tokens: Tensor) -> Tensor:
    """[batch, 1, 1, keys], which hides the keys whose token is 0."""
    return torch.where(tokens == 0, HIDDEN, 0.0)[:, None, None, :]


class Residual(nn.Module):
    """The end of a block: project, add the block's input, and normalise."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, width)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width, eps=1e-12)

    def forward(self, update: Tensor, states: Tensor) -> Tensor:
        return self.norm(states + self.dropout(self.linear(update)))


class EncoderLayer(nn.Module):
    def __init__(self, stack: Stack, dropout: float) -> None:
        super().__init__()
        self.heads = stack.heads
        self.query_key_value = nn.Linear(stack.width, 3 * stack.width)
        self.attended = Residual(stack.width, stack.width, dropout)
        self.widen = nn.Linear(stack.width, stack.feed_forward)
        self.narrowed = Residual(stack.feed_forward, stack.width, dropout)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        return self.feed_forward(self.attend_to_self(states, bias))

    def attend_to_self(self, states: Tensor, bias: Tensor) -> Tensor:
        queries, keys, values = self.query_key_value(states).chunk(3, dim=-1)
        return self.attended(attend(queries, keys, values, bias, self.heads), states)

    def feed_forward(self, states: Tensor) -> Tensor:
        return self.narrowed(functional.gelu(self.widen(states)), states)


class DecoderLayer(nn.Module):
    """It has no causal mask: every position sees the whole canvas."""

    def __init__(self, stack: Stack, dropout: float) -> None:
        super().__init__()
        self.own = EncoderLayer(stack, dropout)
        self.query = nn.Linear(stack.width, stack.width)
        self.consulted = Residual(stack.width, stack.width, dropout)

    def forward(self, states: Tensor, bias: Tensor, keys: Tensor, values: Tensor, source_bias: Tensor) -> Tensor:
        states = self.own.attend_to_self(states, bias)
        states = self.consulted(attend(self.query(states), keys, values, source_bias, self.own.heads), states)
        return self.own.feed_forward(states)
