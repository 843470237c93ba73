// What the two halves of the Python module share.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include "../arrays.h"

// The tests run this same code on host memory.
#ifndef D2T_MEMORY
#define D2T_MEMORY cuda
#endif

namespace d2t::cuda {

using Memory = nb::device::D2T_MEMORY;
using Handle = uintptr_t;  // an address, a stream or a graph, as Python libraries pass them to each other

struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Otherwise the next call reports it again.
    throw Error(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status) + " (" +
                cudaGetErrorName(status) + ").");
}

inline cudaStream_t as_stream(Handle stream) { return reinterpret_cast<cudaStream_t>(stream); }

void bind_ops(nb::module_& module);

}  // namespace d2t::cuda
