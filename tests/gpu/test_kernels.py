"""Each kernel gives exactly what its CPU sibling gives, and the copy mix agrees with NumPy."""

import shutil

import numpy as np
import pytest
import torch

from d2t import cpp_ops
from d2t.cpp_ops import ANCHOR, FIRST_PIECE, PLACEHOLDER, kernels

LENGTHS = [1, 36, 128, 300]  # below, at and above a block's threads


@pytest.fixture(autouse=True)
def exact_blocks(monkeypatch):
    """With no room to spare, a sanitiser sees every overrun."""
    monkeypatch.setattr("d2t.cpp_ops.stream.block_size", lambda nbytes: max(1, nbytes))


def canvas(rng, length, inserted, rows=4):
    source = length + 1
    tokens, origins = np.zeros((2, rows, length), np.int32)
    for row, used in enumerate([length, 0, *rng.integers(1, length + 1, rows - 2)]):
        is_anchor = (rng.random(used) < 0.4) | (np.arange(used) == 0)
        tokens[row, :used] = np.where(is_anchor, ANCHOR, rng.choice(inserted, used))
        origins[row, :used] = is_anchor.cumsum()
    return tokens, origins, rng.uniform(0.5, 1, (rows, source)).astype(np.float32)


def probabilities(rng, *shape):
    """Few values, so that there are ties, and some that broken weights would give."""
    values = rng.integers(1, 9, shape).astype(np.float32) / 9
    return np.where(rng.random(shape) < 0.02, np.float32("nan"), values)


def mix_inputs(rng, classes, length, rows=3):
    symbols = rng.integers(-1, classes + length, (rows, length), np.int32)
    symbols[:, ::3] = symbols[:, :1]
    required = rng.integers(0, classes + length, (rows, 5), np.int32)
    return (
        probabilities(rng, rows, classes),
        probabilities(rng, rows, length),
        rng.random(rows, np.float32),
        symbols,
        required,
    )


def assert_siblings_agree(stream, op, arrays, *numbers):
    results = op(*map(stream.upload, arrays), *numbers)
    for result, expected in zip(results, op(*arrays, *numbers), strict=True):
        np.testing.assert_array_equal(stream.download(result), expected, strict=True)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("multiple", [1, 48])
def test_expand_placeholders(stream, length, multiple):
    rng = np.random.default_rng(length)
    tokens, origins, confidence = canvas(rng, length, [FIRST_PIECE, FIRST_PIECE + 5])
    is_open, counts = rng.integers(0, 2, confidence.shape, np.int32), probabilities(rng, *tokens.shape, 4)
    assert_siblings_agree(
        stream, cpp_ops.expand_placeholders, [tokens, origins, confidence, is_open, counts], 4, multiple
    )


@pytest.mark.parametrize("length", LENGTHS)
def test_fill_placeholders(stream, length):
    rng = np.random.default_rng(length)
    arrays = canvas(rng, length, [FIRST_PIECE, PLACEHOLDER, PLACEHOLDER])
    assert_siblings_agree(stream, cpp_ops.fill_placeholders, [*arrays, probabilities(rng, *arrays[0].shape, 3)])


@pytest.mark.parametrize(("classes", "length"), [(4, 8), (222, 64), (3000, 300)])
def test_likeliest_symbols(stream, classes, length):
    assert_siblings_agree(stream, cpp_ops.likeliest_symbols, mix_inputs(np.random.default_rng(0), classes, length), 12)


@pytest.mark.parametrize("seed", range(5))
def test_likeliest_symbols_on_the_cpu_agrees_with_numpy(seed):
    rng = np.random.default_rng(seed)
    _, _, gate, symbols, required = mix_inputs(rng, 20, 16)
    vocabulary, pointer = rng.random((3, 20), np.float32), rng.random((3, 16), np.float32)
    top, found = cpp_ops.likeliest_symbols(vocabulary, pointer, gate, symbols, required, 12)
    for row in range(3):
        mixed = np.concatenate([(1 - gate[row]) * vocabulary[row], np.zeros(16)])
        np.add.at(mixed, symbols[row, symbols[row] >= 0], gate[row] * pointer[row, symbols[row] >= 0])
        np.testing.assert_array_equal(top[row], np.argsort(-mixed, kind="stable")[:12])
        np.testing.assert_allclose(found[row], mixed[[*top[row], *required[row]]], rtol=1e-5)


@pytest.mark.parametrize(("shape", "dtype"), [((5,), np.float32), ((5, 3), np.int64), ((5, 8, 700), np.float32)])
def test_take(stream, shape, dtype):
    array, rows = np.arange(np.prod(shape), dtype=dtype).reshape(shape), np.array([4, 4, 0, 2, 1, 4])
    np.testing.assert_array_equal(stream.download(stream.take(stream.upload(array), rows)), array[rows], strict=True)


def test_pytorch_tensors_go_in_and_come_out_through_dlpack(stream):
    on_gpu = stream.empty((1,), np.int32).__dlpack_device__()[0] != 1
    if on_gpu and not torch.cuda.is_available():
        pytest.skip("this PyTorch is for the CPU alone")
    arrays = mix_inputs(np.random.default_rng(0), 50, 16)
    tensors = [torch.tensor(array, device="cuda" if on_gpu else "cpu") for array in arrays]
    if on_gpu:
        torch.cuda.synchronize()
    top, _ = kernels.likeliest_symbols(stream, *tensors, 4)
    assert torch.from_dlpack(top).tolist() == cpp_ops.likeliest_symbols(*arrays, 4)[0].tolist()
    for unfit in (tensors[0].double(), tensors[0].T.contiguous().T):
        with pytest.raises(TypeError):
            kernels.likeliest_symbols(stream, unfit, *tensors[1:], 4)


def test_memory_is_lent_again_only_when_nothing_uses_it(stream):
    array = stream.empty((2, 9999), np.float32)
    address, view = array.address, array.rows(1, 2).exported()
    del array
    other = stream.empty((2, 9999), np.float32)
    assert other.address != address
    del view
    assert stream.empty((2, 9999), np.float32).address == address


def test_a_recording_runs_only_when_replayed(stream):
    source, target = stream.upload(np.ones(4, np.int32)), stream.upload(np.full(6, 9, np.int32))
    graph = stream.cuda.capture(stream.handle, lambda: stream.copy(source, target))
    assert stream.download(target).tolist() == [9] * 6
    stream.call(stream.cuda.replay, graph)
    assert stream.download(target).tolist() == [1, 1, 1, 1, 0, 0]
    stream.cuda.destroy_graph(graph)


def test_a_recording_that_fails_leaves_the_stream_usable(stream):
    with pytest.raises(ZeroDivisionError):
        stream.cuda.capture(stream.handle, lambda: 1 / 0)
    assert stream.download(stream.upload(np.arange(3))).tolist() == [0, 1, 2]


def test_arrays_that_disagree_are_refused(stream):
    rng = np.random.default_rng(0)
    arrays = [*canvas(rng, 8, [PLACEHOLDER]), probabilities(rng, 2, 8, 3)]
    with pytest.raises(ValueError, match="probabilities must be"):
        cpp_ops.fill_placeholders(*map(stream.upload, arrays))


def test_an_index_outside_its_array_stops_the_kernel(simulated_stream):
    """Not on a real GPU, where the failure would last until the process ends."""
    rng = np.random.default_rng(0)
    tokens, origins, confidence = canvas(rng, 8, [PLACEHOLDER])
    arrays = map(simulated_stream.upload, [tokens, origins + 9, confidence, probabilities(rng, 4, 8, 3)])
    with pytest.raises(OSError, match="cudaErrorLaunchFailure"):
        simulated_stream.download(cpp_ops.fill_placeholders(*arrays)[0])


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on the PATH")
def test_the_install_compiled_the_kernels_with_nvcc():
    from d2t.cpp_ops import _cuda

    assert _cuda.versions()[0] >= 12000
