// Marks a function that the CPU ops and the CUDA kernels both call.
#pragma once

#ifdef __CUDACC__
#define D2T_SHARED __host__ __device__ inline
#else
#define D2T_SHARED inline
#endif
