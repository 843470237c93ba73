// Checks the arrays that come through DLPack, and launches the kernels on the caller's stream.
#include "binding.h"
#include "kernels.h"

namespace d2t::cuda {
namespace {

template <typename T, size_t Rank>
using Array = nb::ndarray<T, nb::ndim<Rank>, nb::c_contig, Memory>;
using Ints = Array<const int32_t, 2>;
using Floats = Array<const float, 2>;

template <typename Shaped, typename... Sizes>
bool has_shape(const Shaped& array, Sizes... sizes) {
    size_t axis = 0;
    return ((array.shape(axis++) == size_t(sizes)) && ...);
}

Canvas checked_canvas(const Ints& tokens, const Ints& origins, const Floats& confidence,
                      const Array<const float, 3>& probabilities) {
    const int rows = tokens.shape(0), length = tokens.shape(1), source = confidence.shape(1);
    require(has_shape(origins, rows, length), "origins must have the shape of tokens");
    require(has_shape(confidence, rows), "confidence must have a row for each row of tokens");
    require(has_shape(probabilities, rows, length) && probabilities.shape(2) > 0,
            "probabilities must be [batch, length, classes]");
    return {rows, length, source, tokens.data(), origins.data(), confidence.data()};
}

void count(Ints tokens, Ints origins, Floats confidence, Ints open, Array<const float, 3> counts, int max_join,
           Array<int32_t, 2> ends, Array<float, 2> new_confidence, Array<int32_t, 1> blanks, Array<int32_t, 1> lengths,
           Handle stream) {
    const Canvas canvas = checked_canvas(tokens, origins, confidence, counts);
    require(has_shape(open, canvas.rows, canvas.source), "open must have the shape of confidence");
    require(has_shape(ends, canvas.rows, canvas.length) && has_shape(new_confidence, canvas.rows, canvas.source) &&
                has_shape(blanks, canvas.rows) && has_shape(lengths, canvas.rows),
            "an output has the wrong shape");
    const Counting job{canvas,      open.data(),           counts.data(), int(counts.shape(2)), max_join,
                       ends.data(), new_confidence.data(), blanks.data(), lengths.data()};
    check(launch(job, as_stream(stream)), "count placeholders");
}

void scatter(Ints tokens, Ints origins, Ints ends, Array<int32_t, 2> new_tokens, Array<int32_t, 2> new_origins,
             Handle stream) {
    const int rows = tokens.shape(0), length = tokens.shape(1), width = new_tokens.shape(1);
    require(has_shape(origins, rows, length) && has_shape(ends, rows, length),
            "origins and ends must have the shape of tokens");
    require(has_shape(new_tokens, rows) && has_shape(new_origins, rows, width), "an output has the wrong shape");
    const Scattering job{
        rows, length, width, tokens.data(), origins.data(), ends.data(), new_tokens.data(), new_origins.data()};
    check(launch(job, as_stream(stream)), "scatter placeholders");
}

void fill(Ints tokens, Ints origins, Floats confidence, Array<const float, 3> pieces, Array<int32_t, 2> new_tokens,
          Array<float, 2> new_confidence, Array<int32_t, 1> blanks, Handle stream) {
    const Canvas canvas = checked_canvas(tokens, origins, confidence, pieces);
    require(canvas.length <= MOST_POSITIONS, "the canvas is too long for the kernel's shared memory");
    require(has_shape(new_tokens, canvas.rows, canvas.length) &&
                has_shape(new_confidence, canvas.rows, canvas.source) && has_shape(blanks, canvas.rows),
            "an output has the wrong shape");
    const Filling job{canvas,       pieces.data(), int(pieces.shape(2)), new_tokens.data(), new_confidence.data(),
                      blanks.data()};
    check(launch(job, as_stream(stream)), "fill placeholders");
}

void mix(Floats vocabulary, Floats pointer, Array<const float, 1> gate, Ints symbols, Ints required,
         Array<float, 2> mixed, Array<int32_t, 2> top, Array<float, 2> probabilities, Handle stream) {
    const int rows = vocabulary.shape(0), classes = vocabulary.shape(1), length = pointer.shape(1);
    const int required_count = required.shape(1), top_count = top.shape(1);
    require(has_shape(pointer, rows) && has_shape(gate, rows) && has_shape(required, rows),
            "vocabulary, pointer, gate and required must have the same number of rows");
    require(has_shape(symbols, rows, length), "symbols must have the shape of pointer");
    require(has_shape(mixed, rows, classes + length) && has_shape(top, rows) && top_count <= classes + length &&
                has_shape(probabilities, rows, top_count + required_count),
            "an output has the wrong shape");
    const Mixing job{
        rows,        classes,        length,          required_count, top_count,  vocabulary.data(),   pointer.data(),
        gate.data(), symbols.data(), required.data(), mixed.data(),   top.data(), probabilities.data()};
    check(launch(job, as_stream(stream)), "mix copied and written symbols");
}

void take(nb::ndarray<nb::ro, nb::c_contig, Memory> from, Array<const int32_t, 1> chosen,
          nb::ndarray<nb::c_contig, Memory> to, Handle stream) {
    require(from.ndim() > 0 && from.shape(0) > 0 && from.itemsize() % 4 == 0,
            "take needs rows of 4- or 8-byte numbers");
    const size_t bytes = from.nbytes() / from.shape(0);
    require(to.nbytes() == chosen.size() * bytes, "an output has the wrong shape");
    const Taking job{int(chosen.size()), int(from.shape(0)),
                     int64_t(bytes / 4), static_cast<const int32_t*>(from.data()),
                     chosen.data(),      static_cast<int32_t*>(to.data())};
    check(launch(job, as_stream(stream)), "take rows");
}

// nanobind would otherwise convert an array of the wrong type or layout, off our stream, and lose what is written to
// it.
template <typename... Arguments>
void define(nb::module_& module, const char* name, void (*function)(Arguments...)) {
    module.def(name, function, (void(sizeof(Arguments)), nb::arg().noconvert())...);
}

}  // namespace

void bind_ops(nb::module_& module) {
    define(module, "count_placeholders", count);
    define(module, "scatter_placeholders", scatter);
    define(module, "fill_placeholders", fill);
    define(module, "likeliest_symbols", mix);
    define(module, "take", take);
}

}  // namespace d2t::cuda
