// The _cuda module in one piece, for the host's compiler.
#include "cuda/copy_mix.cu"
#include "cuda/insertion.cu"
#include "cuda/module.cpp"
#include "cuda/ops.cpp"
#include "cuda/take.cu"

// Lets a stand-in for TensorRT put its work on the stream.
extern "C" __attribute__((visibility("default"))) void enqueue(void (*work)()) { simulated::enqueue(work); }

// Last, because it defines macros.
#include <nb_combined.cpp>
