"""The CUDA sibling of each op in `_ops.pyi`. Each takes a stream, and then the same arguments as any DLPack arrays."""

from typing import Any

import numpy as np

from d2t.cpp_ops.stream import DeviceArray, Stream

Arrays = tuple[DeviceArray, ...]


def expand_placeholders(
    stream: Stream, tokens: Any, origins: Any, confidence: Any, open: Any, counts: Any, max_join: int, multiple: int
) -> Arrays:
    if multiple < 1:
        raise ValueError("multiple must be above 0")
    rows = tokens.shape[0]
    ends, new_confidence = (
        stream.empty(tuple(tokens.shape), np.int32),
        stream.empty(tuple(confidence.shape), np.float32),
    )
    blanks, lengths = stream.empty((rows,), np.int32), stream.empty((rows,), np.int32)
    inputs = tokens, origins, confidence, open, counts, max_join
    stream.call(stream.cuda.count_placeholders, *inputs, ends, new_confidence, blanks, lengths)
    width = -(-int(stream.download(lengths).max(initial=0)) // multiple) * multiple
    new_tokens, new_origins = stream.empty((rows, width), np.int32), stream.empty((rows, width), np.int32)
    stream.call(stream.cuda.scatter_placeholders, tokens, origins, ends, new_tokens, new_origins)
    return new_tokens, new_origins, new_confidence, blanks


def fill_placeholders(stream: Stream, tokens: Any, origins: Any, confidence: Any, pieces: Any) -> Arrays:
    outputs = (
        stream.empty(tuple(tokens.shape), np.int32),
        stream.empty(tuple(confidence.shape), np.float32),
        stream.empty((tokens.shape[0],), np.int32),
    )
    stream.call(stream.cuda.fill_placeholders, tokens, origins, confidence, pieces, *outputs)
    return outputs


def likeliest_symbols(
    stream: Stream, vocabulary: Any, pointer: Any, gate: Any, symbols: Any, required: Any, count: int
) -> Arrays:
    rows, width = vocabulary.shape[0], vocabulary.shape[1] + pointer.shape[1]
    if not 0 <= count <= width:
        raise ValueError("count must be from 0 to the number of symbols")
    mixed, top = stream.empty((rows, width), np.float32), stream.empty((rows, count), np.int32)
    probabilities = stream.empty((rows, count + required.shape[1]), np.float32)
    stream.call(stream.cuda.likeliest_symbols, vocabulary, pointer, gate, symbols, required, mixed, top, probabilities)
    return top, probabilities
