// As much of CUDA as cpp_ops/src/cuda uses, on the host, so that the kernels and their bindings run without a GPU.
//
// The threads of a block are coroutines that change over at each barrier. Odd blocks run them in reverse, so a result
// that depends on their order comes out wrong. New memory is full of rubbish, and copies must stay inside one block of
// it.
#pragma once

#include <ucontext.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#define D2T_MEMORY cpu
#define CUDART_VERSION 13000
#define __global__
#define __device__
#define __shared__ static

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorLaunchFailure };
enum { cudaStreamNonBlocking, cudaMemcpyDefault, cudaStreamCaptureModeThreadLocal };

struct dim3 {
    unsigned x, y;
    dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y) {}
};
struct cudaDeviceProp {
    const char* name = "Simulated GPU";
    int major = 0, minor = 0;
};
using cudaGraph_t = std::vector<std::function<void()>>*;
using cudaGraphExec_t = cudaGraph_t;
using cudaStream_t = void*;
struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
};

inline dim3 threadIdx, blockIdx, gridDim;

namespace simulated {

struct Thread {
    ucontext_t context;
    bool ended;
    char stack[1 << 16];
};

inline cudaError_t failure = cudaSuccess;
inline cudaGraph_t recording = nullptr;
inline std::map<const char*, size_t> blocks;
inline std::vector<Thread> threads;
inline std::function<void()> kernel;
inline ucontext_t scheduler;

inline cudaError_t enqueue(std::function<void()> work) {
    recording ? recording->push_back(work) : work();
    return cudaSuccess;
}

inline bool overruns(const void* address, size_t bytes) {
    const auto start = static_cast<const char*>(address);
    auto block = blocks.upper_bound(start);
    if (block == blocks.begin()) return false;
    --block;
    return start < block->first + block->second && start + bytes > block->first + block->second;
}

inline void run_block(unsigned count) {
    threads.resize(count);
    for (Thread& thread : threads) {
        getcontext(&thread.context);
        thread.context.uc_stack = {thread.stack, 0, sizeof thread.stack};
        thread.context.uc_link = &scheduler;
        thread.ended = false;
        makecontext(&thread.context, [] { kernel(), threads[threadIdx.x].ended = true; }, 0);
    }
    for (unsigned ended = 0; ended == 0 && !failure;) {
        for (unsigned turn = 0; turn < count && !failure; ++turn) {
            threadIdx.x = blockIdx.x % 2 ? count - 1 - turn : turn;
            swapcontext(&scheduler, &threads[threadIdx.x].context);
            ended += threads[threadIdx.x].ended;
        }
        if (ended > 0 && ended < count) failure = cudaErrorLaunchFailure;  // Only some threads reached a barrier.
    }
}

}  // namespace simulated

inline void __syncthreads() { swapcontext(&simulated::threads[threadIdx.x].context, &simulated::scheduler); }
inline void __trap() { simulated::failure = cudaErrorLaunchFailure, __syncthreads(); }

template <typename Job>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Job), Job job) {
    return simulated::enqueue([config = *config, kernel, job] {
        simulated::kernel = [&] { kernel(job); };
        gridDim = config.gridDim;
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
            for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) simulated::run_block(config.blockDim.x);
        }
    });
}

inline cudaError_t cudaMalloc(void** address, size_t bytes) {
    if (simulated::recording || posix_memalign(address, 256, bytes)) return cudaErrorInvalidValue;
    std::memset(*address, 0x7f, bytes);
    simulated::blocks[static_cast<char*>(*address)] = bytes;
    return cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int, cudaStream_t) {
    if (simulated::overruns(to, bytes) || simulated::overruns(from, bytes)) return cudaErrorInvalidValue;
    return simulated::enqueue([=] { std::memcpy(to, from, bytes); });
}
inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t) {
    if (simulated::overruns(to, bytes)) return cudaErrorInvalidValue;
    return simulated::enqueue([=] { std::memset(to, value, bytes); });
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return simulated::recording ? cudaErrorInvalidValue : std::exchange(simulated::failure, cudaSuccess);
}

inline cudaError_t cudaStreamBeginCapture(cudaStream_t, int) {
    return simulated::recording = new std::vector<std::function<void()>>, cudaSuccess;
}
inline cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) {
    return *graph = std::exchange(simulated::recording, nullptr), cudaSuccess;
}
inline cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, int) {
    return *executable = new auto(*graph), cudaSuccess;
}
inline cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t) {
    for (const auto& work : *graph) work();
    return cudaSuccess;
}
inline cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return delete graph, cudaSuccess; }
inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return delete graph, cudaSuccess; }

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, int) { return *stream = &gridDim, cudaSuccess; }
inline cudaError_t cudaDriverGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }
inline cudaError_t cudaGetDevice(int* number) { return *number = 0, cudaSuccess; }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp*, int) { return cudaSuccess; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t) { return "the simulation failed"; }
inline const char* cudaGetErrorName(cudaError_t error) {
    return error == cudaErrorLaunchFailure ? "cudaErrorLaunchFailure" : "cudaErrorInvalidValue";
}
