// The little of the CUDA runtime that the back ends need. It is linked in, so the module imports without a driver.
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <tuple>

#include "binding.h"

namespace d2t::cuda {
namespace {

void* as_pointer(Handle address) { return reinterpret_cast<void*>(address); }

std::tuple<int, int> versions() {
    int runtime = CUDART_VERSION, driver = 0;  // The driver's stays 0 if there is none.
    check(cudaDriverGetVersion(&driver), "read the driver's version");
    return {runtime, driver};
}

std::tuple<std::string, int, int, int> current_device() {
    int number = 0;
    cudaDeviceProp properties;
    check(cudaGetDevice(&number), "find a GPU");
    check(cudaGetDeviceProperties(&properties, number), "find a GPU");
    return {properties.name, properties.major, properties.minor, number};
}

Handle create_stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return reinterpret_cast<Handle>(stream);
}

void synchronize(Handle stream) { check(cudaStreamSynchronize(as_stream(stream)), "finish its work"); }

Handle allocate(size_t bytes) {
    void* address = nullptr;
    check(cudaMalloc(&address, bytes), "allocate memory");
    return reinterpret_cast<Handle>(address);
}

void copy(Handle to, Handle from, size_t bytes, Handle stream) {
    check(cudaMemcpyAsync(as_pointer(to), as_pointer(from), bytes, cudaMemcpyDefault, as_stream(stream)),
          "copy an array");
}

void zero(Handle address, size_t bytes, Handle stream) {
    check(cudaMemsetAsync(as_pointer(address), 0, bytes, as_stream(stream)), "clear an array");
}

nb::ndarray<nb::array_api> to_dlpack(Handle address, const std::vector<size_t>& shape, bool is_float, int bits,
                                     int device, nb::handle owner) {
    const auto code = is_float ? nb::dlpack::dtype_code::Float : nb::dlpack::dtype_code::Int;
    const nb::dlpack::dtype dtype{uint8_t(code), uint8_t(bits), 1};
    return {as_pointer(address), shape.size(), shape.data(), owner, nullptr, dtype, Memory::value, device};
}

std::tuple<Handle, std::vector<size_t>, bool, int> from_dlpack(nb::ndarray<nb::ro, nb::c_contig, Memory> array) {
    const auto code = nb::dlpack::dtype_code(array.dtype().code);
    require(code == nb::dlpack::dtype_code::Float || code == nb::dlpack::dtype_code::Int,
            "arrays hold floats or integers");
    return {reinterpret_cast<Handle>(array.data()),
            {array.shape_ptr(), array.shape_ptr() + array.ndim()},
            code == nb::dlpack::dtype_code::Float,
            array.dtype().bits};
}

// Records what `enqueue` puts on the stream as a CUDA graph, without running it.
Handle capture(Handle stream, nb::callable enqueue) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(as_stream(stream), cudaStreamCaptureModeThreadLocal), "begin a capture");
    try {
        enqueue();
    } catch (...) {
        // The stream is of no use until the capture ends, and the first error is the one to report.
        if (cudaStreamEndCapture(as_stream(stream), &graph) == cudaSuccess) cudaGraphDestroy(graph);
        cudaGetLastError();
        throw;
    }
    check(cudaStreamEndCapture(as_stream(stream), &graph), "end a capture");
    cudaGraphExec_t executable = nullptr;
    const cudaError_t status = cudaGraphInstantiateWithFlags(&executable, graph, 0);
    check(cudaGraphDestroy(graph), "free a graph");
    check(status, "instantiate a graph");
    return reinterpret_cast<Handle>(executable);
}

void replay(Handle graph, Handle stream) {
    check(cudaGraphLaunch(reinterpret_cast<cudaGraphExec_t>(graph), as_stream(stream)), "replay a graph");
}

void destroy_graph(Handle graph) {
    check(cudaGraphExecDestroy(reinterpret_cast<cudaGraphExec_t>(graph)), "free a graph");
}

}  // namespace
}  // namespace d2t::cuda

NB_MODULE(_cuda, module) {
    using namespace d2t::cuda;
    namespace nb = nanobind;
    const nb::call_guard<nb::gil_scoped_release> unlocked;
    nb::exception<Error>(module, "CudaError", PyExc_OSError);
    module.def("versions", versions);
    module.def("current_device", current_device);
    module.def("create_stream", create_stream);
    module.def("synchronize", synchronize, unlocked);
    module.def("allocate", allocate, unlocked);
    module.def("copy", copy, unlocked);
    module.def("zero", zero);
    module.def("to_dlpack", to_dlpack);
    module.def("from_dlpack", from_dlpack, nb::arg().noconvert());
    module.def("capture", capture);
    module.def("replay", replay);
    module.def("destroy_graph", destroy_graph);
    bind_ops(module);
}
