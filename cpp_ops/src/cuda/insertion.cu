// The siblings of insertion.cpp. Expansion takes two launches, because the new canvas's width comes out of the first.
#include "../canvas.h"
#include "block.cuh"
#include "kernels.h"

namespace d2t::cuda {
namespace {

__device__ int checked_origin(const Canvas& canvas, size_t place) {
    const int origin = canvas.origins[place];
    if (origin < 0 || origin >= canvas.source) __trap();
    return origin;
}

__device__ int total(int own) {
    return reduce(own, [](int left, int right) { return left + right; });
}

__global__ void count_placeholders(Counting job) {
    const Canvas& canvas = job.canvas;
    const int thread = threadIdx.x, length = canvas.length;
    const size_t row = blockIdx.x, first = row * length, first_gap = row * canvas.source;
    const int32_t* tokens = canvas.tokens + first;
    int32_t* added = job.ends + first;  // The scan turns these counts into the ends.

    for (int position = thread; position < length; position += THREADS) added[position] = 0;
    for (int gap = thread; gap < canvas.source; gap += THREADS) {
        job.confidence[first_gap + gap] = canvas.confidence[first_gap + gap];
    }
    __syncthreads();

    int blanks = 0;
    for (int position = thread; position < length; position += THREADS) {
        const size_t gap = first_gap + checked_origin(canvas, first + position);
        if (tokens[position] != ANCHOR || !job.open[gap]) continue;
        const float* counts = job.counts + first * job.classes;
        const Growth growth = grow_join(tokens, counts, job.classes, length, position, job.max_join, added);
        blanks += growth.placeholders;
        job.confidence[gap] = growth.rate(canvas.confidence[gap]);
    }
    blanks = total(blanks);  // also the barrier before `added` is read

    // Each thread scans a stretch of its own, from the sum of the stretches before it.
    const int stretch = (length + THREADS - 1) / THREADS, start = thread * stretch;
    const int stop = start + stretch < length ? start + stretch : length;
    int size = 0;
    for (int position = start; position < stop; ++position) {
        size += tokens[position] == PAD ? 0 : 1 + added[position];
        added[position] = size;
    }
    const int end = running_sum(size);
    for (int position = start; position < stop; ++position) added[position] += end - size;
    if (thread == THREADS - 1) {
        job.blanks[row] = blanks;
        job.lengths[row] = end;
    }
}

__global__ void scatter_placeholders(Scattering job) {
    const int thread = threadIdx.x;
    const size_t from = size_t(blockIdx.x) * job.length, to = size_t(blockIdx.x) * job.width;
    const int32_t* ends = job.ends + from;
    const int used = job.length > 0 ? ends[job.length - 1] : 0;
    if (used > job.width) __trap();

    for (int position = thread; position < job.length; position += THREADS) {
        const int start = position > 0 ? ends[position - 1] : 0;
        for (int place = start; place < ends[position]; ++place) {
            job.new_tokens[to + place] = place == start ? job.tokens[from + position] : PLACEHOLDER;
            job.new_origins[to + place] = job.origins[from + position];
        }
    }
    for (int place = used + thread; place < job.width; place += THREADS) {
        job.new_tokens[to + place] = PAD;
        job.new_origins[to + place] = 0;
    }
}

__global__ void fill_placeholders(Filling job) {
    __shared__ Choice choices[MOST_POSITIONS];
    const Canvas& canvas = job.canvas;
    const int thread = threadIdx.x, length = canvas.length;
    const size_t row = blockIdx.x, first = row * length, first_gap = row * canvas.source;
    const int32_t* before = canvas.tokens + first;
    int32_t* after = job.tokens + first;

    for (int position = thread; position < length; position += THREADS) {
        checked_origin(canvas, first + position);
        if (before[position] != PLACEHOLDER) continue;
        choices[position] = likeliest(job.pieces + (first + position) * job.classes, job.classes);
    }
    __syncthreads();

    int blanks = 0;
    for (int position = thread; position < length; position += THREADS) {
        const bool fills = before[position] == PLACEHOLDER && goes_first(before, choices, length, position);
        after[position] = fills ? FIRST_PIECE + choices[position].index : before[position];
        blanks += after[position] == PLACEHOLDER;
    }
    blanks = total(blanks);  // also the barrier before `after` is read
    if (thread == 0) job.blanks[row] = blanks;

    // A gap's own thread multiplies from left to right, as the CPU does.
    for (int gap = thread; gap < canvas.source; gap += THREADS) {
        float confidence = canvas.confidence[first_gap + gap];
        for (int position = 0; position < length; ++position) {
            if (after[position] != before[position] && canvas.origins[first + position] == gap) {
                confidence *= choices[position].probability;
            }
        }
        job.confidence[first_gap + gap] = confidence;
    }
}

}  // namespace

cudaError_t launch(const Counting& job, cudaStream_t stream) {
    return launch_blocks(count_placeholders, job, dim3(job.canvas.rows), stream);
}

cudaError_t launch(const Scattering& job, cudaStream_t stream) {
    return launch_blocks(scatter_placeholders, job, dim3(job.rows), stream);
}

cudaError_t launch(const Filling& job, cudaStream_t stream) {
    return launch_blocks(fill_placeholders, job, dim3(job.canvas.rows), stream);
}

}  // namespace d2t::cuda
