"""The completion model cut into three graphs: the encoder, the prefix, and one step with a key-value cache."""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor

from d2t.runtime.complete.completer import Completer
from d2t.runtime.complete.config import Config
from d2t.runtime.complete.decoding import NEXT, PREDICTIONS
from d2t.runtime.complete.positions import FIRST_MARK, WIDTH
from d2t.runtime.complete.scene import CUES
from d2t.train.checkpoint import Checkpoint
from d2t.train.complete.layers import KeysAndValues
from d2t.train.complete.model import POINTER_WIDTH, CompletionModel, Memory
from d2t.train.graphs import Graph, Input, TorchBackend

_EXAMPLE_SIZES = {"batch": 2, "source": 24, "prefix": 8, "past": 9}


def encoder(model: CompletionModel, source: Tensor, cues: Tensor) -> tuple[Tensor, ...]:
    memory = model.encode(source, cues)
    return memory.bias, memory.keys, *chain.from_iterable(memory.cross)


def prefix(model: CompletionModel, inputs: Tensor, bias: Tensor, keys: Tensor, *cross: Tensor) -> tuple[Tensor, ...]:
    """`inputs` is padded on the left, so the last position is the one that predicts."""
    memory, present = Memory(_pairs(cross), bias, keys), inputs[..., FIRST_MARK] > 0
    features, cache = model.decode(inputs, present, model.prefix_mask(present, present), memory)
    return _outputs(model, features, memory, present, cache)


def step(model: CompletionModel, inputs: Tensor, bias: Tensor, keys: Tensor, *rest: Tensor) -> tuple[Tensor, ...]:
    layers = 2 * model.config.shape.decoder_layers
    memory, past = Memory(_pairs(rest[:layers]), bias, keys), _pairs(rest[layers + 1 :])
    present = torch.cat([rest[layers], inputs[..., FIRST_MARK]], 1) > 0
    features, cache = model.decode(inputs, present, present[:, None], memory, past)
    return _outputs(model, features, memory, present, cache)


def graphs_of(config: Config) -> dict[str, Graph]:
    shape = config.shape

    def per_layer(name: str, length: str) -> dict[str, Input]:
        return {
            f"{name}_{part}_{layer}": _input("batch", shape.heads, length, shape.head_width)
            for layer in range(shape.decoder_layers)
            for part in ("keys", "values")
        }

    memory = {"source_bias": _input("batch", "source"), "pointer_keys": _input("batch", "source", POINTER_WIDTH)}
    memory |= per_layer("cross", "source")
    cache = {"present": _input("batch", "past", integer=True)} | per_layer("past", "past")
    outputs = (*PREDICTIONS, *(NEXT + name for name in cache))
    source = {"source": _input("batch", "source", WIDTH, integer=True), "cues": _input("batch", CUES, integer=True)}
    return {
        "encoder": Graph(encoder, source, tuple(memory)),
        "prefix": Graph(prefix, {"inputs": _input("batch", "prefix", WIDTH, integer=True)} | memory, outputs),
        "step": Graph(step, {"inputs": _input("batch", 1, WIDTH, integer=True)} | memory | cache, outputs),
    }


def load_model(checkpoint: Checkpoint) -> CompletionModel:
    model = CompletionModel(Config.from_dict(checkpoint.config))
    model.load_state_dict(checkpoint.weights)
    return model


def eager_completer(checkpoint: Checkpoint, batch_size: int = 32) -> Completer:
    """The runtime's own loop over the PyTorch model."""
    model = load_model(checkpoint)
    return Completer(model.config, checkpoint.tokenizer, TorchBackend(model, graphs_of(model.config)), batch_size)


def _outputs(
    model: CompletionModel, features: Tensor, memory: Memory, present: Tensor, cache: Sequence[KeysAndValues]
) -> tuple[Tensor, ...]:
    predictions = (tensor[:, 0] for tensor in model.predict(features[:, -1:], memory))
    return *predictions, present.long(), *chain.from_iterable(cache)


def _pairs(tensors: Sequence[Tensor]) -> list[KeysAndValues]:
    return list(zip(tensors[::2], tensors[1::2], strict=True))


def _input(*axes: str | int, integer: bool = False) -> Input:
    sizes = [_EXAMPLE_SIZES[axis] if isinstance(axis, str) else axis for axis in axes]
    example = torch.ones(sizes, dtype=torch.int64) if integer else torch.randn(sizes)
    return Input(example, tuple(axis if isinstance(axis, str) else None for axis in axes))
