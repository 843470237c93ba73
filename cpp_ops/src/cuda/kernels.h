// The kernels' launchers. Pointers are on the device, arrays are row-major, and nothing here waits for the stream.
//
// A block works on one row, and no sum uses atomics, so a row's result depends on that row alone.
// A kernel cannot throw: an index outside its array stops it, and the stream's next wait reports the failure.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace d2t::cuda {

constexpr int MOST_POSITIONS = 2048;  // of a canvas: filling keeps a row's choices in shared memory

struct Canvas {
    int rows, length, source;
    const int32_t *tokens, *origins;  // [rows, length]
    const float* confidence;          // [rows, source]
};

struct Counting {
    Canvas canvas;
    const int32_t* open;  // [rows, source]
    const float* counts;  // [rows, length, classes]
    int classes, max_join;
    int32_t* ends;  // [rows, length]: where each position's placeholders end in the new canvas
    float* confidence;
    int32_t *blanks, *lengths;  // [rows]
};

struct Scattering {
    int rows, length, width;
    const int32_t *tokens, *origins, *ends;  // [rows, length]
    int32_t *new_tokens, *new_origins;       // [rows, width]
};

struct Filling {
    Canvas canvas;
    const float* pieces;  // [rows, length, classes]
    int classes;
    int32_t* tokens;
    float* confidence;
    int32_t* blanks;
};

struct Mixing {
    int rows, classes, length, required_count, top_count;
    const float *vocabulary, *pointer, *gate;
    const int32_t *symbols, *required;
    float* mixed;          // [rows, classes + length], as room to work in
    int32_t* top;          // [rows, top_count]
    float* probabilities;  // [rows, top_count + required_count]
};

struct Taking {
    int rows, available;
    int64_t words;  // of four bytes, in a row
    const int32_t *from, *chosen;
    int32_t* to;
};

cudaError_t launch(const Counting& job, cudaStream_t stream);
cudaError_t launch(const Scattering& job, cudaStream_t stream);
cudaError_t launch(const Filling& job, cudaStream_t stream);
cudaError_t launch(const Mixing& job, cudaStream_t stream);
cudaError_t launch(const Taking& job, cudaStream_t stream);

}  // namespace d2t::cuda
