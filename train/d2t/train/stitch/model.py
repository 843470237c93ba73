"""The text stitch model of Luo et al. (2020): an encoder, a non-causal decoder, a placeholder head and a token head."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from d2t.cpp_ops import ANCHOR, FIRST_PIECE, PLACEHOLDER
from d2t.runtime.stitch.lexicon import Lexicon
from d2t.runtime.stitch.source import Layout
from d2t.train.checkpoint import Checkpoint
from d2t.train.stitch.habits import HABITS
from d2t.train.stitch.layers import DecoderLayer, EncoderLayer, Stack, padding_bias

NO_TARGET = -100


@dataclass(frozen=True)
class Config:
    preset: str  # "paper" or "builtin"
    layout: Layout
    encoder: Stack
    decoder: Stack
    dropout: float = 0.0
    label_smoothing: float = 0.0

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"lexicon": Lexicon(self.layout.pieces).words}

    @classmethod
    def from_json(cls, config: dict[str, Any]) -> Self:
        stacks = Stack(**config["encoder"]), Stack(**config["decoder"])
        return cls(config["preset"], Layout.from_config(config), *stacks, config["dropout"], config["label_smoothing"])


class Encoder(nn.Module):
    def __init__(self, config: Config, vocabulary_size: int) -> None:
        super().__init__()
        width = config.encoder.width
        self.words = nn.Embedding(vocabulary_size, width)
        self.positions = nn.Embedding(config.layout.max_source_tokens, width)
        self.has_habits = config.preset == "builtin"
        if self.has_habits:
            self.habits = nn.Embedding(vocabulary_size, HABITS).requires_grad_(False)  # counted, not learnt
            self.from_habits = nn.Linear(HABITS, width, bias=False)
        self.capital = nn.Parameter(torch.zeros(width))
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(EncoderLayer(config.encoder, config.dropout) for _ in range(config.encoder.layers))

    def forward(self, ids: Tensor, capitals: Tensor) -> Tensor:
        positions = self.positions(torch.arange(ids.shape[1], device=ids.device))
        features = capitals[..., None] * self.capital
        if self.has_habits:
            features = features + self.from_habits(self.habits(ids))
        states = self.dropout(self.norm(self.words(ids) + positions + features))
        bias = padding_bias(ids)
        for layer in self.layers:
            states = layer(states, bias)
        return states


class SharedEmbeddings(nn.Module):
    """The paper's decoder ends: it reads and writes with the encoder's embeddings, over the whole vocabulary."""

    word_ids: Tensor

    def __init__(self, config: Config, tokenizer: Tokenizer) -> None:
        super().__init__()
        order = [0, 0, tokenizer.token_to_id("[MASK]"), *writable_ids(config.layout, tokenizer)]
        self.register_buffer("word_ids", torch.tensor(order), persistent=False)

    def anchors(self, encoder: Encoder, ids: Tensor, states: Tensor) -> Tensor:
        return encoder.words(ids)

    def embed(self, encoder: Encoder, tokens: Tensor, anchors: Tensor) -> Tensor:
        return torch.where((tokens == ANCHOR)[..., None], anchors, encoder.words(self.word_ids[tokens.long()]))

    def output_vectors(self, encoder: Encoder, classes: int | None) -> Tensor:
        return encoder.words(self.word_ids[FIRST_PIECE:][:classes])

    def attention_bias(self, length: int, heads: int) -> Tensor | float:
        return 0.0


class LexiconEmbeddings(nn.Module):
    """The built-in decoder's ends. A shallow decoder with little training cannot learn to find its place in the
    source, so each position starts from the encoder's states around its gap."""

    spelling: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        pieces, width = config.layout.pieces, config.decoder.width
        # A piece's vector is the sum of its own and its words', so a rare piece learns from common ones.
        spelling = [[part == piece or part in piece.split() for part in pieces] for piece in pieces]
        self.register_buffer("spelling", torch.tensor(spelling), persistent=False)
        self.marks = nn.Parameter(0.3 * torch.randn(FIRST_PIECE, width))
        self.read = nn.Parameter(0.3 * torch.randn(len(pieces), width))
        self.written = nn.Parameter(0.02 * torch.randn(len(pieces), width))
        self.around = nn.Linear(3 * (config.encoder.width + HABITS), width)

    def anchors(self, encoder: Encoder, ids: Tensor, states: Tensor) -> Tensor:
        states = torch.cat([states, encoder.habits(ids)], dim=-1)
        edged = functional.pad(states * (ids != 0)[..., None], (0, 0, 1, 1))
        return self.around(torch.cat([edged[:, :-2], states, edged[:, 2:]], dim=-1))

    def embed(self, encoder: Encoder, tokens: Tensor, anchors: Tensor) -> Tensor:
        return anchors + functional.embedding(tokens, torch.cat([self.marks, self.spelling.float() @ self.read]))

    def output_vectors(self, encoder: Encoder, classes: int | None) -> Tensor:
        return self.spelling.float() @ self.written

    def attention_bias(self, length: int, heads: int) -> Tensor | float:
        """[heads, length, length]. Alternate heads favour the left and the right, each pair reaching further."""
        places, head = (torch.arange(size, device=self.marks.device) for size in (length, heads))
        ahead = (places[None, :] - places[:, None]) * (2 * (head % 2) - 1)[:, None, None]
        slope = (0.6 * 0.25 ** (head // 2))[:, None, None]
        return torch.where(ahead > 0, -slope * ahead, 2.0 * ahead - 1.0)


class StitchModel(nn.Module):
    def __init__(self, config: Config, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config = config
        layout, stack = config.layout, config.decoder
        self.encoder = Encoder(config, tokenizer.get_vocab_size())
        self.ends = SharedEmbeddings(config, tokenizer) if config.preset == "paper" else LexiconEmbeddings(config)
        self.keys_values = nn.Linear(config.encoder.width, 2 * stack.layers * stack.width)
        # Sized for an anchor at every token, whichever the layout has.
        self.positions = nn.Embedding(replace(layout, anchor_every_token=True).max_canvas, stack.width)
        self.norm = nn.LayerNorm(stack.width)
        self.dropout = nn.Dropout(config.dropout)
        self.layers = nn.ModuleList(DecoderLayer(stack, config.dropout) for _ in range(stack.layers))
        self.placeholder_head = nn.Linear(2 * stack.width, layout.max_join_pieces + 1)
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                # Habits start at zero, so that they do not upset a pretrained encoder.
                nn.init.normal_(module.weight, std=0.0 if name.endswith("habits") else 0.02)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        model = cls(Config.from_json(checkpoint.config), checkpoint.tokenizer)
        model.load_state_dict(checkpoint.weights)
        return model

    def encode(self, ids: Tensor, capitals: Tensor) -> tuple[Tensor, Tensor]:
        """What the decoder needs of each source position: its anchor vector, and every layer's keys and values."""
        states = self.encoder(ids, capitals)  # [batch, source, width]
        return self.ends.anchors(self.encoder, ids, states), self.keys_values(states)

    def decode(self, tokens: Tensor, origins: Tensor, ids: Tensor, anchors: Tensor, memory: Tensor) -> Tensor:
        batch, length = tokens.shape
        flat_origins = origins + ids.shape[1] * torch.arange(batch, device=ids.device)[:, None]
        states = self.ends.embed(self.encoder, tokens, functional.embedding(flat_origins, anchors.flatten(0, 1)))
        states = self.dropout(self.norm(states + self.positions(torch.arange(length, device=ids.device))))
        bias = padding_bias(tokens) + self.ends.attention_bias(length, self.config.decoder.heads)
        source_bias, parts = padding_bias(ids), memory.chunk(2 * len(self.layers), dim=-1)
        for layer, keys, values in zip(self.layers, parts[::2], parts[1::2], strict=True):
            states = layer(states, bias, keys, values, source_bias)
        return states  # [batch, canvas, width]

    def count_logits(self, states: Tensor) -> Tensor:
        """[batch, canvas, counts]: how many placeholders go after each position. The last one's is never used."""
        following = functional.pad(states[:, 1:], (0, 0, 0, 1))
        return self.placeholder_head(torch.cat([states, following], dim=-1))

    def token_logits(self, states: Tensor, classes: int | None = None) -> Tensor:
        """The lexicon's pieces come first, so `classes` can leave out everything else."""
        return states @ self.ends.output_vectors(self.encoder, classes).T

    def forward(
        self, ids: Tensor, capitals: Tensor, tokens: Tensor, origins: Tensor, counts: Tensor, pieces: Tensor
    ) -> Tensor:
        """The paper's joint loss. Each source has the same number of canvases, next to each other."""
        views = len(tokens) // len(ids)
        source = (tensor.repeat_interleave(views, dim=0) for tensor in (ids, *self.encode(ids, capitals)))
        states = self.decode(tokens, origins, *source)
        counted, blank = counts != NO_TARGET, tokens == PLACEHOLDER
        count_loss = functional.cross_entropy(self.count_logits(states)[counted], counts[counted].long())
        token_loss = functional.cross_entropy(
            self.token_logits(states[blank]),
            pieces[blank].long(),
            label_smoothing=self.config.label_smoothing,
            reduction="sum",
        )
        return count_loss + token_loss / blank.sum().clamp(min=1)


def writable_ids(layout: Layout, tokenizer: Tokenizer) -> list[int]:
    """The vocabulary in the order of the paper preset's token head: the lexicon, then the rest."""
    vocabulary = tokenizer.get_vocab()
    lexicon = [vocabulary[piece] for piece in layout.pieces]
    return lexicon + sorted(set(range(tokenizer.get_vocab_size())) - set(lexicon))
