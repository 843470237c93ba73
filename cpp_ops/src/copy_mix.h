// What the copy mix works out for one element (See et al., 2017):
//   P(w) = (1 - gate) * vocabulary(w) + gate * the pointer's mass on the source positions that write w.
//
// A symbol is either a class of the output layer, or the number of those classes plus a source position.
#pragma once

#include <cstdint>

#include "shared.h"

namespace d2t {

// The share of `symbol` that is written without copying.
D2T_SHARED float written_share(const float* vocabulary, int classes, float gate, int symbol) {
    return symbol < classes ? (1.0f - gate) * vocabulary[symbol] : 0.0f;
}

// Whether `position` is the first that writes its symbol. Only that one adds to the symbol, so no two writes collide.
D2T_SHARED bool leads_symbol(const int32_t* symbols, int position) {
    for (int earlier = 0; earlier < position; ++earlier) {
        if (symbols[earlier] == symbols[position]) return false;
    }
    return symbols[position] >= 0;
}

// The copied share of the symbol that `position` leads. It adds from left to right, so the result repeats exactly.
D2T_SHARED float copied_share(const float* pointer, const int32_t* symbols, int length, float gate, int position) {
    float mass = 0.0f;
    for (int later = position; later < length; ++later) {
        if (symbols[later] == symbols[position]) mass += pointer[later];
    }
    return gate * mass;
}

constexpr float NOT_A_NUMBER = -1.0f, BELOW_ALL = -2.0f;  // as scores

// The likelier symbol ranks first, and the lower one in a tie, so every way of sorting gives one order.
struct Ranked {
    int32_t symbol;
    float score;

    D2T_SHARED bool is_before(Ranked other) const {
        return score > other.score || (score == other.score && symbol < other.symbol);
    }
};

D2T_SHARED Ranked ranked(const float* mixed, int symbol) {
    return {symbol, mixed[symbol] >= 0.0f ? mixed[symbol] : NOT_A_NUMBER};
}

}  // namespace d2t
