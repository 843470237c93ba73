// The sibling of likeliest_symbols in copy_mix.cpp: the mix, its top few and the required symbols, in one launch.
#include "../copy_mix.h"
#include "block.cuh"
#include "kernels.h"

namespace d2t::cuda {
namespace {

__global__ void likeliest_symbols(Mixing job) {
    const int thread = threadIdx.x, width = job.classes + job.length;
    const size_t row = blockIdx.x;
    const float gate = job.gate[row];
    const int32_t* symbols = job.symbols + row * job.length;
    float* mixed = job.mixed + row * width;
    float* probabilities = job.probabilities + row * (job.top_count + job.required_count);

    for (int symbol = thread; symbol < width; symbol += THREADS) {
        mixed[symbol] = written_share(job.vocabulary + row * job.classes, job.classes, gate, symbol);
    }
    __syncthreads();
    for (int position = thread; position < job.length; position += THREADS) {
        if (symbols[position] >= width) __trap();
        if (!leads_symbol(symbols, position)) continue;
        mixed[symbols[position]] += copied_share(job.pointer + row * job.length, symbols, job.length, gate, position);
    }
    __syncthreads();

    // Each round finds the best of the symbols that rank after the last round's.
    const auto better = [](Ranked left, Ranked right) { return left.is_before(right) ? left : right; };
    Ranked last{};
    for (int rank = 0; rank < job.top_count; ++rank) {
        Ranked best{-1, BELOW_ALL};
        for (int symbol = thread; symbol < width; symbol += THREADS) {
            const Ranked candidate = ranked(mixed, symbol);
            if (rank == 0 || last.is_before(candidate)) best = better(best, candidate);
        }
        last = reduce(best, better);
        if (thread == 0) {
            job.top[row * job.top_count + rank] = last.symbol;
            probabilities[rank] = mixed[last.symbol];
        }
    }
    for (int index = thread; index < job.required_count; index += THREADS) {
        const int symbol = job.required[row * job.required_count + index];
        if (symbol < 0 || symbol >= width) __trap();
        probabilities[job.top_count + index] = mixed[symbol];
    }
}

}  // namespace

cudaError_t launch(const Mixing& job, cudaStream_t stream) {
    return launch_blocks(likeliest_symbols, job, dim3(job.rows), stream);
}

}  // namespace d2t::cuda
