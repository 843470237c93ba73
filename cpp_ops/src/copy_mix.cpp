#include "copy_mix.h"

#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <tuple>

#include "arrays.h"

namespace d2t {
namespace {

Output<float> copy_mix(Input<float, 2> vocabulary, Input<float, 2> pointer, Input<float, 1> gate,
                       Input<int32_t, 2> symbols) {
    const size_t rows = vocabulary.shape(0), classes = vocabulary.shape(1), length = pointer.shape(1);
    const size_t width = classes + length;
    require(pointer.shape(0) == rows && gate.shape(0) == rows && symbols.shape(0) == rows,
            "vocabulary, pointer, gate and symbols must have the same number of rows");
    require(symbols.shape(1) == length, "symbols must have the shape of pointer");
    require(std::all_of(symbols.data(), symbols.data() + symbols.size(),
                        [&](int32_t symbol) { return symbol < static_cast<int64_t>(width); }),
            "a symbol is past the last class and the last source position");

    std::vector<float> mixed(rows * width);
    {
        nb::gil_scoped_release released;
        for (size_t row = 0; row < rows; ++row) {
            float* out = mixed.data() + row * width;
            const int32_t* own = symbols.data() + row * length;
            for (size_t symbol = 0; symbol < width; ++symbol) {
                out[symbol] = written_share(vocabulary.data() + row * classes, classes, gate(row), symbol);
            }
            for (size_t position = 0; position < length; ++position) {
                if (!leads_symbol(own, position)) continue;
                out[own[position]] += copied_share(pointer.data() + row * length, own, length, gate(row), position);
            }
        }
    }
    return to_numpy(std::move(mixed), {rows, width});
}

std::tuple<Output<int32_t>, Output<float>> likeliest_symbols(Input<float, 2> vocabulary, Input<float, 2> pointer,
                                                             Input<float, 1> gate, Input<int32_t, 2> symbols,
                                                             Input<int32_t, 2> required, size_t count) {
    const Output<float> mixed = copy_mix(vocabulary, pointer, gate, symbols);
    const size_t rows = mixed.shape(0), width = mixed.shape(1), required_count = required.shape(1);
    require(count <= width, "count must be from 0 to the number of symbols");
    require(required.shape(0) == rows, "required must have a row for each row of vocabulary");
    require(std::all_of(required.data(), required.data() + required.size(),
                        [&](int32_t symbol) { return symbol >= 0 && size_t(symbol) < width; }),
            "a required symbol does not exist");

    std::vector<int32_t> top;
    std::vector<float> probabilities;
    {
        nb::gil_scoped_release released;
        std::vector<Ranked> order(width);
        for (size_t row = 0; row < rows; ++row) {
            const float* own = mixed.data() + row * width;
            for (size_t symbol = 0; symbol < width; ++symbol) order[symbol] = ranked(own, symbol);
            std::partial_sort(order.begin(), order.begin() + count, order.end(),
                              [](Ranked left, Ranked right) { return left.is_before(right); });
            for (size_t rank = 0; rank < count; ++rank) {
                top.push_back(order[rank].symbol);
                probabilities.push_back(own[order[rank].symbol]);
            }
            for (size_t index = 0; index < required_count; ++index) probabilities.push_back(own[required(row, index)]);
        }
    }
    return {to_numpy(std::move(top), {rows, count}), to_numpy(std::move(probabilities), {rows, count + required_count})};
}

}  // namespace

void bind_copy_mix(nb::module_& module) {
    using namespace nb::literals;
    module.def("copy_mix", &copy_mix, "vocabulary"_a, "pointer"_a, "gate"_a, "symbols"_a,
               "The probability of each symbol, written or copied: [rows, classes + source length]. "
               "A negative symbol marks padding.");
    module.def("likeliest_symbols", &likeliest_symbols, "vocabulary"_a, "pointer"_a, "gate"_a, "symbols"_a, "required"_a,
               "count"_a);
}

}  // namespace d2t
