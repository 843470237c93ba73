"""The C++ ops against the same rules in plain Python."""

import numpy as np
import pytest

from d2t.cpp_ops import ANCHOR, FIRST_PIECE, PAD, PLACEHOLDER, expand_placeholders, fill_placeholders

SOURCE, LENGTH, MAX_JOIN = 9, 36, 4


def random_canvas(rng, inserted):
    tokens, origins = np.zeros((2, 6, LENGTH), np.int32)
    for row in range(len(tokens)):
        cells = []
        for origin in range(1, rng.integers(2, SOURCE + 1)):
            cells += [(ANCHOR, origin), *((rng.choice(inserted), origin) for _ in range(rng.integers(0, 4)))]
        tokens[row, : len(cells)], origins[row, : len(cells)] = zip(*cells, strict=True)
    return tokens, origins, rng.uniform(0.5, 1, (len(tokens), SOURCE)).astype(np.float32)


def probabilities(rng, classes):
    return rng.integers(1, 9, (6, LENGTH, classes)).astype(np.float32) / 8  # few values, so that there are ties


@pytest.mark.parametrize("seed", range(10))
def test_expand_placeholders(seed):
    rng = np.random.default_rng(seed)
    tokens, origins, confidence = random_canvas(rng, [FIRST_PIECE, FIRST_PIECE + 5])
    is_open, counts = rng.integers(0, 2, confidence.shape, np.int32), probabilities(rng, 4)
    result = expand_placeholders(tokens, origins, confidence, is_open, counts, MAX_JOIN, 4)
    assert result[0].shape[1] % 4 == 0
    for row, (new_tokens, new_origins, new_confidence, blanks) in enumerate(zip(*result, strict=True)):
        cells, expected = [], confidence[row].copy()
        for origin in sorted(set(origins[row]) - {0}):
            places = np.flatnonzero(origins[row] == origin)
            room, grown, probability = MAX_JOIN - len(places) + 1, 0, 1.0
            for place in places:
                count = counts[row, place, : room - grown + 1].argmax() if is_open[row, origin] else 0
                cells += [(tokens[row, place], origin), *[(PLACEHOLDER, origin)] * count]
                grown, probability = grown + count, probability * counts[row, place, count]
            if is_open[row, origin]:
                expected[origin] = expected[origin] * probability if grown else min(expected[origin], probability)
        assert list(zip(new_tokens, new_origins, strict=True)) == cells + [(PAD, 0)] * (len(new_tokens) - len(cells))
        assert blanks == (new_tokens == PLACEHOLDER).sum()
        np.testing.assert_allclose(new_confidence, expected, rtol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_fill_placeholders(seed):
    rng = np.random.default_rng(seed)
    tokens, origins, confidence = random_canvas(rng, [FIRST_PIECE, PLACEHOLDER])
    pieces = probabilities(rng, 3)
    filled, new_confidence, blanks = fill_placeholders(tokens, origins, confidence, pieces)
    for row in range(len(tokens)):
        places = np.flatnonzero(tokens[row] == PLACEHOLDER)
        sureness = [-1, *pieces[row, places].max(-1), -1]
        for index, place in enumerate(places):
            if sureness[index + 1] >= np.float32(0.8) or sureness[index] < sureness[index + 1] >= sureness[index + 2]:
                tokens[row, place] = FIRST_PIECE + pieces[row, place].argmax()
                confidence[row, origins[row, place]] *= sureness[index + 1]
    np.testing.assert_array_equal(filled, tokens)
    np.testing.assert_array_equal(blanks, (tokens == PLACEHOLDER).sum(1))
    np.testing.assert_allclose(new_confidence, confidence, rtol=1e-6)


def test_filling_makes_progress_even_with_broken_weights():
    rng = np.random.default_rng(0)
    tokens, origins, confidence = random_canvas(rng, [PLACEHOLDER])
    _, _, blanks = fill_placeholders(tokens, origins, confidence, probabilities(rng, 3) * np.nan)
    assert blanks.sum() < (tokens == PLACEHOLDER).sum()


def test_arrays_that_disagree_are_refused():
    rng = np.random.default_rng(0)
    tokens, origins, confidence = random_canvas(rng, [PLACEHOLDER])
    with pytest.raises(ValueError, match="outside the source"):
        fill_placeholders(tokens, origins + SOURCE, confidence, probabilities(rng, 3))
    with pytest.raises(ValueError, match="probabilities must be"):
        fill_placeholders(tokens, origins, confidence, probabilities(rng, 3)[:2])
