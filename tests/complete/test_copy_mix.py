import numpy as np
import pytest

from d2t.cpp_ops import copy_mix


def reference(vocabulary, pointer, gate, symbols):
    mixed = np.concatenate([(1 - gate[:, None]) * vocabulary, np.zeros_like(pointer)], axis=1)
    rows, positions = np.nonzero(symbols >= 0)
    np.add.at(mixed, (rows, symbols[rows, positions]), (gate[:, None] * pointer)[rows, positions])
    return mixed


def inputs(rows, classes, length):
    generator = np.random.default_rng(rows)
    vocabulary, pointer = (generator.dirichlet(np.ones(size), rows).astype(np.float32) for size in (classes, length))
    symbols = generator.integers(-1, classes + length, (rows, length), dtype=np.int32)
    return vocabulary, pointer, generator.random(rows, np.float32), symbols


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 40), (32, 230, 24), (0, 4, 4)])
def test_it_agrees_with_numpy(shape):
    np.testing.assert_allclose(copy_mix(*inputs(*shape)), reference(*inputs(*shape)), atol=1e-6)


def test_it_refuses_what_would_write_out_of_bounds():
    vocabulary, pointer, gate, symbols = inputs(2, 3, 4)
    with pytest.raises(ValueError, match="past the last"):
        copy_mix(vocabulary, pointer, gate, np.full_like(symbols, 7))
    with pytest.raises(ValueError, match="same number of rows"):
        copy_mix(vocabulary, pointer, gate[:1], symbols)
