"""The two presets, and the ways to start a model."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import nn

from d2t.runtime.errors import D2TError
from d2t.runtime.stitch.source import Layout
from d2t.train.checkpoint import Checkpoint
from d2t.train.stitch.layers import Stack
from d2t.train.stitch.model import Config, Encoder, StitchModel
from d2t.train.trainer import Schedule

PAPER_TOKENIZER = "google-bert/bert-base-uncased"
_BERTS = ("bert", "distilbert")
SCHEDULES = {
    "builtin": Schedule(learning_rate=2.5e-4),
    "paper": Schedule(steps=70_000, learning_rate=5e-4, warmup_steps=10_000, inverse_square_root=True),
}
BATCH_TOKENS = {"builtin": 640, "paper": 8000}


def paper_config(words: Sequence[str]) -> Config:
    base = Stack(layers=6, width=512, heads=8, feed_forward=2048)
    layout = Layout(tuple(words), "[SEP]", anchor_every_token=True, max_join_pieces=10, max_rounds=10)
    return Config("paper", layout, base, base, dropout=0.3, label_smoothing=0.1)


def builtin_config(pieces: Sequence[str], encoder: Stack) -> Config:
    # Pretraining taught [MASK] to gather what its place needs, and [SEP] to soak up idle attention.
    # Its pieces are whole joins, and a second round was not found to add anything to them.
    layout = Layout(tuple(pieces), "[MASK]", anchor_every_token=False, max_join_pieces=3, max_rounds=1)
    return Config("builtin", layout, encoder, Stack(layers=2, width=192, heads=4, feed_forward=384))


def start_new(preset: str, name: str, words: Sequence[str]) -> Checkpoint:
    """A model that takes its tokenizer from a pretrained one and, for the built-in preset, its encoder too."""
    from transformers import AutoModel, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
        pretrained = AutoModel.from_pretrained(name) if preset == "builtin" else None
    except (OSError, ValueError) as error:
        raise D2TError(f"--init {name} is no bundle, checkpoint or pretrained model that loads: {error}") from error
    if tokenizer.token_to_id("[PAD]") != 0 or (pretrained and pretrained.config.model_type not in _BERTS):
        raise D2TError(f"--init {name} is not a BERT or DistilBERT model. Try sentence-transformers/all-MiniLM-L6-v2.")
    if pretrained is None:
        model = StitchModel(paper_config(words), tokenizer)
    else:
        settings = pretrained.config
        widest = max(linear.out_features for linear in _parts(pretrained, nn.Linear))
        stack = Stack(settings.num_hidden_layers, settings.hidden_size, settings.num_attention_heads, widest)
        model = StitchModel(builtin_config(words, stack), tokenizer)
        _copy_bert(pretrained, model.encoder)
    return Checkpoint("stitch", model.config.to_json(), tokenizer, model.state_dict())


def with_pieces(start: Checkpoint, pieces: Sequence[str]) -> Checkpoint:
    """`start` with those of `pieces` that it lacks. A new run of words begins as the sum of its words."""
    config = Config.from_json(start.config)
    added = [piece for piece in pieces if piece not in config.layout.pieces]
    config = replace(config, layout=replace(config.layout, pieces=(*config.layout.pieces, *added)))
    weights = dict(start.weights)
    if config.preset == "builtin":
        for name in ("ends.read", "ends.written"):
            weights[name] = nn.functional.pad(weights[name], (0, 0, 0, len(added)))
    elif unknown := [piece for piece in added if start.tokenizer.token_to_id(piece) is None]:
        raise D2TError(f"The paper preset writes single tokens, and '{unknown[0]}' is not one. Leave it out.")
    return replace(start, config=config.to_json(), weights=weights)


def _parts(model: nn.Module, kind: type[nn.Module]) -> list:  # type: ignore[type-arg]
    return [module for module in model.modules() if isinstance(module, kind)]


@torch.no_grad()
def _copy_bert(pretrained: nn.Module, encoder: Encoder) -> None:
    """BERT and DistilBERT name their parts differently, but list them in the same order."""
    words, positions, *segments = _parts(pretrained, nn.Embedding)
    encoder.words.weight.copy_(words.weight[: encoder.words.num_embeddings])
    first_segment = segments[0].weight[0] if segments else 0
    encoder.positions.weight.copy_(positions.weight[: encoder.positions.num_embeddings] + first_segment)
    for ours, theirs in zip(_parts(encoder, nn.LayerNorm), _parts(pretrained, nn.LayerNorm), strict=True):
        ours.load_state_dict(theirs.state_dict())
    linears = iter(_parts(pretrained, nn.Linear))
    for name, ours in encoder.layers.named_modules():
        if isinstance(ours, nn.Linear):
            merged = [next(linears) for _ in range(3 if name.endswith("query_key_value") else 1)]
            ours.weight.copy_(torch.cat([linear.weight for linear in merged]))
            ours.bias.copy_(torch.cat([linear.bias for linear in merged]))
