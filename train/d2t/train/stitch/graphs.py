"""The stitch model as the two graphs that the insertion loop runs."""

import torch
from torch import Tensor

from d2t.train.graphs import Graph, Input
from d2t.train.stitch.model import StitchModel


def encoder(model: StitchModel, ids: Tensor, capitals: Tensor) -> tuple[Tensor, Tensor]:
    return model.encode(ids, capitals)


def decoder(
    model: StitchModel, tokens: Tensor, origins: Tensor, ids: Tensor, anchors: Tensor, memory: Tensor
) -> tuple[Tensor, Tensor]:
    states = model.decode(tokens, origins, ids, anchors, memory)
    pieces = model.token_logits(states, len(model.config.layout.pieces))
    return model.count_logits(states).softmax(-1), pieces.softmax(-1)


def graphs(model: StitchModel) -> dict[str, Graph]:
    stack, sizes = model.config.decoder, {"batch": 2, "source": 7, "canvas": 5}

    def integers(length: str) -> Input:
        return Input(torch.ones(sizes["batch"], sizes[length], dtype=torch.int32), ("batch", length))

    def states(width: int) -> Input:
        return Input(torch.zeros(sizes["batch"], sizes["source"], width), ("batch", "source", None))

    encoded = {"anchors": states(stack.width), "memory": states(2 * stack.layers * stack.width)}
    canvas = {"tokens": integers("canvas"), "origins": integers("canvas")}
    return {
        "encoder": Graph(encoder, {"ids": integers("source"), "capitals": integers("source")}, tuple(encoded)),
        "decoder": Graph(decoder, canvas | {"ids": integers("source")} | encoded, ("counts", "pieces")),
    }
