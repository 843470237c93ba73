// The two halves of a round of insertion.
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <tuple>

#include "arrays.h"
#include "canvas.h"

namespace d2t {
namespace {

using Ints = Input<int32_t, 2>;

struct Canvas {
    size_t batch, length, source;
    const int32_t *tokens, *origins;  // [batch, length]
    std::vector<float> confidence;    // [batch, source]: the probability of each gap's join so far
};

Canvas checked_canvas(const Ints& tokens, const Ints& origins, const Input<float, 2>& confidence,
                      const Input<float, 3>& probabilities) {
    const size_t batch = tokens.shape(0), length = tokens.shape(1), source = confidence.shape(1);
    require(origins.shape(0) == batch && origins.shape(1) == length, "origins must have the shape of tokens");
    require(confidence.shape(0) == batch, "confidence must have a row for each row of tokens");
    require(probabilities.shape(0) == batch && probabilities.shape(1) == length && probabilities.shape(2) > 0,
            "probabilities must be [batch, length, classes]");
    const auto in_source = [&](int32_t origin) { return origin >= 0 && size_t(origin) < source; };
    require(std::all_of(origins.data(), origins.data() + origins.size(), in_source), "an origin is outside the source");
    return {batch, length, source, tokens.data(), origins.data(), {confidence.data(), confidence.data() + confidence.size()}};
}

std::tuple<Output<int32_t>, Output<int32_t>, Output<float>, Output<int32_t>> expand_placeholders(
    Ints tokens, Ints origins, Input<float, 2> confidence, Ints open, Input<float, 3> counts, int max_join, int multiple) {
    Canvas canvas = checked_canvas(tokens, origins, confidence, counts);
    const auto [batch, length, source] = std::tuple(canvas.batch, canvas.length, canvas.source);
    require(open.shape(0) == batch && open.shape(1) == source, "open must have the shape of confidence");
    require(multiple > 0, "multiple must be above 0");
    std::vector<int32_t> new_tokens, new_origins, blanks(batch), added(batch * length);
    size_t width = 0;
    {
        nb::gil_scoped_release unlocked;
        for (size_t row = 0; row < batch; ++row) {
            const size_t first = row * length;
            const auto used = std::count_if(canvas.tokens + first, canvas.tokens + first + length,
                                            [](int32_t token) { return token != PAD; });
            for (size_t position = 0; position < length; ++position) {
                if (canvas.tokens[first + position] != ANCHOR) continue;
                const size_t gap = row * source + canvas.origins[first + position];
                if (!open.data()[gap]) continue;
                const Growth growth = grow_join(canvas.tokens + first, counts.data() + first * counts.shape(2),
                                                int(counts.shape(2)), int(length), int(position), max_join, &added[first]);
                blanks[row] += growth.placeholders;
                canvas.confidence[gap] = growth.rate(canvas.confidence[gap]);
            }
            width = std::max(width, size_t(used + blanks[row]));
        }
        width = (width + multiple - 1) / multiple * multiple;
        new_tokens.assign(batch * width, PAD);
        new_origins.assign(batch * width, 0);
        for (size_t row = 0; row < batch; ++row) {
            size_t to = row * width;
            for (size_t from = row * length; from < (row + 1) * length; ++from) {
                if (canvas.tokens[from] == PAD) continue;
                std::fill_n(&new_origins[to], 1 + added[from], canvas.origins[from]);
                std::fill_n(&new_tokens[to], 1 + added[from], PLACEHOLDER);
                new_tokens[to] = canvas.tokens[from];
                to += 1 + added[from];
            }
        }
    }
    return {to_numpy(std::move(new_tokens), {batch, width}), to_numpy(std::move(new_origins), {batch, width}),
            to_numpy(std::move(canvas.confidence), {batch, source}), to_numpy(std::move(blanks), {batch})};
}

std::tuple<Output<int32_t>, Output<float>, Output<int32_t>> fill_placeholders(
    Ints tokens, Ints origins, Input<float, 2> confidence, Input<float, 3> pieces) {
    Canvas canvas = checked_canvas(tokens, origins, confidence, pieces);
    const auto [batch, length, source] = std::tuple(canvas.batch, canvas.length, canvas.source);
    std::vector<int32_t> filled(canvas.tokens, canvas.tokens + batch * length), blanks(batch);
    {
        nb::gil_scoped_release unlocked;
        std::vector<Choice> choices(length);
        for (size_t row = 0; row < batch; ++row) {
            const int32_t* before = canvas.tokens + row * length;
            for (size_t position = 0; position < length; ++position) {
                if (before[position] != PLACEHOLDER) continue;
                choices[position] = likeliest(pieces.data() + (row * length + position) * pieces.shape(2), int(pieces.shape(2)));
            }
            for (size_t position = 0; position < length; ++position) {
                if (before[position] != PLACEHOLDER) continue;
                if (goes_first(before, choices.data(), int(length), int(position))) {
                    filled[row * length + position] = FIRST_PIECE + choices[position].index;
                    canvas.confidence[row * source + canvas.origins[row * length + position]] *= choices[position].probability;
                } else {
                    ++blanks[row];
                }
            }
        }
    }
    return {to_numpy(std::move(filled), {batch, length}), to_numpy(std::move(canvas.confidence), {batch, source}),
            to_numpy(std::move(blanks), {batch})};
}

}  // namespace

void bind_insertion(nb::module_& module) {
    using namespace nb::literals;
    module.def("expand_placeholders", expand_placeholders, "tokens"_a, "origins"_a, "confidence"_a, "open"_a, "counts"_a,
               "max_join"_a, "multiple"_a);
    module.def("fill_placeholders", fill_placeholders, "tokens"_a, "origins"_a, "confidence"_a, "pieces"_a);
}

}  // namespace d2t
