// What the insertion ops decide at one position of one row of a canvas.
//
// A canvas is a text in the making. Each position has a token and an origin, which is a position in the encoder's input.
// An inserted token takes the origin of its left neighbour, so the tokens of one join share an origin.
#pragma once

#include <cstdint>

#include "shared.h"

namespace d2t {

constexpr int32_t PAD = 0;
constexpr int32_t ANCHOR = 1;       // stands for the user's own text
constexpr int32_t PLACEHOLDER = 2;
constexpr int32_t FIRST_PIECE = 3;  // the lexicon starts here

constexpr float SURE = 0.8f;  // Seeing its neighbours hardly ever changes a piece that is this likely.

struct Choice {
    int32_t index;
    float probability;
};

// The likeliest class. The first wins a tie, and a NaN never wins, so that the loop ends whatever the weights.
D2T_SHARED Choice likeliest(const float* probabilities, int classes) {
    Choice best{0, 0.0f};
    for (int index = 0; index < classes; ++index) {
        if (probabilities[index] > best.probability) best = {index, probabilities[index]};
    }
    return best;
}

struct Growth {
    int32_t placeholders;
    float probability;  // of the counts that were chosen

    // A join that grows is as likely as all its choices together. One that is confirmed is asked again each round, and
    // must not lose confidence for that.
    D2T_SHARED float rate(float so_far) const {
        return placeholders > 0 ? so_far * probability : (probability < so_far ? probability : so_far);
    }
};

// Chooses how many placeholders follow the anchor at `position` and each token of its join, and writes that to `added`.
D2T_SHARED Growth grow_join(const int32_t* tokens, const float* counts, int classes, int length, int position, int max_join,
                        int32_t* added) {
    int end = position + 1;
    while (end < length && tokens[end] >= PLACEHOLDER) ++end;
    const int room = max_join - (end - position - 1);
    Growth growth{0, 1.0f};
    for (; position < end; ++position) {
        const int most = room - growth.placeholders;
        const Choice count = likeliest(counts + position * classes, most < classes ? most + 1 : classes);
        added[position] = count.index;
        growth.placeholders += count.index;
        growth.probability *= count.probability;
    }
    return growth;
}

// Whether the placeholder at `position` is sure, or surer than the nearest one on each side. Neighbours that are filled
// at once can clash, so the less sure one waits until it can see the other. The left one wins a tie.
D2T_SHARED bool goes_first(const int32_t* tokens, const Choice* choices, int length, int position) {
    const float own = choices[position].probability;
    if (own >= SURE) return true;
    int left = position - 1, right = position + 1;
    while (left >= 0 && tokens[left] != PLACEHOLDER) --left;
    while (right < length && tokens[right] != PLACEHOLDER) ++right;
    const bool left_is_surer = left >= 0 && choices[left].probability >= own;
    const bool right_is_surer = right < length && choices[right].probability > own;
    return !left_is_surer && !right_is_surer;
}

}  // namespace d2t
