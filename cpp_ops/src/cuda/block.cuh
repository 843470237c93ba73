// What the threads of one block do together. Every thread of the block must make the same calls.
#pragma once

#include <cuda_runtime.h>

namespace d2t::cuda {

constexpr int THREADS = 128;

template <typename Job>
cudaError_t launch_blocks(void (*kernel)(Job), const Job& job, dim3 blocks, cudaStream_t stream) {
    if (blocks.x == 0 || blocks.y == 0) return cudaSuccess;
    cudaLaunchConfig_t config = {};
    config.gridDim = blocks;
    config.blockDim = dim3(THREADS);
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, job);
}

// Combines every thread's value, always in the same order, and gives each thread the result.
template <typename T, typename Combine>
__device__ T reduce(T own, Combine combine) {
    __shared__ T values[THREADS];
    const int thread = threadIdx.x;
    values[thread] = own;
    __syncthreads();
    for (int reach = THREADS / 2; reach > 0; reach /= 2) {
        if (thread < reach) values[thread] = combine(values[thread], values[thread + reach]);
        __syncthreads();
    }
    const T result = values[0];
    __syncthreads();  // The next call writes to the same memory.
    return result;
}

// The sum of the values of this thread and those before it (Hillis and Steele, 1986).
__device__ inline int running_sum(int own) {
    __shared__ int sums[THREADS];
    const int thread = threadIdx.x;
    for (int reach = 1; reach < THREADS; reach *= 2) {
        sums[thread] = own;
        __syncthreads();
        if (thread >= reach) own += sums[thread - reach];
        __syncthreads();
    }
    return own;
}

}  // namespace d2t::cuda
