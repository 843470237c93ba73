"""A new completion model, started from T5 or from two copies of BERT (Rothe et al., 2020)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from d2t.runtime.complete.config import Config, Parts, Shape
from d2t.runtime.errors import D2TError
from d2t.train.checkpoint import Checkpoint, Tensors
from d2t.train.complete.model import CompletionModel

LEXICON = tuple(Path(__file__).with_name("lexicon.txt").read_text(encoding="utf-8").split())
_T5_BLOCKS = {"attention": "0.SelfAttention", "cross": "1.EncDecAttention"}
_BERT_NAMES = {
    "attention.q": "attention.self.query",
    "attention.k": "attention.self.key",
    "attention.v": "attention.self.value",
    "attention.o": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "feed_norm": "output.LayerNorm",
}


def pretrained(name: str, parts: Parts, layers: Sequence[int] | None = None) -> Checkpoint:
    """`layers` is how many to keep of the encoder's, from the bottom, and of the decoder's, evenly spread."""
    from transformers import AutoModel, AutoTokenizer

    try:
        original, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name).backend_tokenizer
    except (OSError, ValueError) as error:
        raise D2TError(f"--init {name} is no bundle, checkpoint or pretrained model: {error}") from error
    return from_transformers(original, tokenizer, parts, layers)


def from_transformers(original: Any, tokenizer: Tokenizer, parts: Parts, layers: Sequence[int] | None) -> Checkpoint:
    own = original.config
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if own.model_type == "t5" and not own.is_gated_act:
        depths = own.num_layers, own.num_decoder_layers
        sizes, start = (own.d_model, own.num_heads, own.d_kv, own.d_ff), own.pad_token_id
    elif own.model_type == "bert":
        depths, heads = (own.num_hidden_layers,) * 2, own.num_attention_heads
        sizes = own.hidden_size, heads, own.hidden_size // heads, own.intermediate_size
        start = tokenizer.token_to_id("[CLS]")
    else:
        raise D2TError("--init must be a BERT, or a T5 of the first kind such as google-t5/t5-small.")
    encoder, decoder = (min(kept, depth) for kept, depth in zip(layers or depths, depths, strict=True))
    config = Config(Shape(own.model_type, own.vocab_size, *sizes, encoder, decoder, start), parts, LEXICON)
    spread = [round(step * (depths[1] - 1) / max(decoder - 1, 1)) for step in range(decoder)]
    convert = _from_t5 if own.model_type == "t5" else _from_bert
    weights = CompletionModel(config).state_dict()
    weights |= convert(original.state_dict(), {"encoder": range(encoder), "decoder": spread})
    return Checkpoint("complete", config.to_dict(), tokenizer, weights | _output_layer(config, tokenizer, weights))


def _output_layer(config: Config, tokenizer: Tokenizer, weights: Tensors) -> Tensors:
    rows = weights["tokens.weight"]
    if config.parts.whole_cells:
        spellings = [tokenizer.encode(word, add_special_tokens=False).ids for word in config.lexicon]
        # T5 spells a lone `a` or full stop as a space and then the token.
        lexicon = torch.stack(
            [
                rows[ids[-1:] if len(word) == 1 else ids].mean(0)
                for word, ids in zip(config.lexicon, spellings, strict=True)
            ]
        )
        rows = torch.cat([lexicon.mean(0, keepdim=True), lexicon])
    scale = config.shape.width**-0.5 if config.shape.family == "t5" else 1.0
    return {"output.weight": rows * scale, "output.bias": torch.zeros(len(rows))}


def _from_t5(theirs: Tensors, kept: dict[str, Sequence[int]]) -> Tensors:
    names = {"tokens.weight": "shared"}
    for stack, numbers in kept.items():
        names[f"{stack}.norm.weight"] = f"{stack}.final_layer_norm"
        names[f"{stack}.positions"] = f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"
        blocks = list(_T5_BLOCKS.items())[: 2 if stack == "decoder" else 1]
        for new, old in enumerate(numbers):
            ours, layer = f"{stack}.layers.{new}", f"{stack}.block.{old}.layer"
            for block, name in blocks:
                names |= {f"{ours}.{block}.{part}.weight": f"{layer}.{name}.{part}" for part in "qkvo"}
                names[f"{ours}.{block}_norm.weight"] = f"{layer}.{name[0]}.layer_norm"
            for part, name in {
                "up": "DenseReluDense.wi",
                "down": "DenseReluDense.wo",
                "feed_norm": "layer_norm",
            }.items():
                names[f"{ours}.{part}.weight"] = f"{layer}.{len(blocks)}.{name}"
    return {ours: theirs[f"{name}.weight"] for ours, name in names.items()}


def _from_bert(theirs: Tensors, kept: dict[str, Sequence[int]]) -> Tensors:
    weights = {"tokens.weight": theirs["embeddings.word_embeddings.weight"]}
    positions = theirs["embeddings.position_embeddings.weight"] + theirs["embeddings.token_type_embeddings.weight"][0]
    for stack, numbers in kept.items():
        weights[f"{stack}.positions"] = positions
        for part in ("weight", "bias"):
            weights[f"{stack}.norm.{part}"] = theirs[f"embeddings.LayerNorm.{part}"]
            for new, old in enumerate(numbers):
                for ours, name in _BERT_NAMES.items():
                    weights[f"{stack}.layers.{new}.{ours}.{part}"] = theirs[f"encoder.layer.{old}.{name}.{part}"]
    return weights
