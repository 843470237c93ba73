// Picks or repeats rows, so that finished texts leave a batch and beams split without a trip to the host.
#include "block.cuh"
#include "kernels.h"

namespace d2t::cuda {
namespace {

constexpr int64_t WORDS_A_BLOCK = 16 * THREADS, MOST_BLOCKS_A_ROW = 256;

__global__ void take_rows(Taking job) {
    const int64_t row = blockIdx.x, chosen = job.chosen[row];
    if (chosen < 0 || chosen >= job.available) __trap();
    for (int64_t word = blockIdx.y * THREADS + threadIdx.x; word < job.words; word += gridDim.y * THREADS) {
        job.to[row * job.words + word] = job.from[chosen * job.words + word];
    }
}

}  // namespace

cudaError_t launch(const Taking& job, cudaStream_t stream) {
    const int64_t blocks = (job.words + WORDS_A_BLOCK - 1) / WORDS_A_BLOCK;
    return launch_blocks(take_rows, job, dim3(job.rows, blocks < MOST_BLOCKS_A_ROW ? blocks : MOST_BLOCKS_A_ROW), stream);
}

}  // namespace d2t::cuda
