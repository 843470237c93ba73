# The _cuda module. It is apart from _ops, so that nothing about CUDA can affect the CPU path.

set(CMAKE_CUDA_STANDARD 17)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Ampere, Ada and Hopper. The driver compiles the PTX for any other GPU from Turing on.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
endif()

if(D2T_CUDA STREQUAL "AUTO")
    include(CheckLanguage)
    check_language(CUDA)
    find_package(CUDAToolkit 12 QUIET)
    if(CMAKE_CUDA_COMPILER AND NOT DEFINED D2T_KERNELS_COMPILE)
        # An nvcc that starts can still be too old or too new for these GPUs, or at odds with the system's headers.
        execute_process(
            COMMAND ${CMAKE_CUDA_COMPILER} -std=c++17 -arch=compute_75 -code=sm_90
                    -c ${CMAKE_CURRENT_SOURCE_DIR}/src/cuda/insertion.cu -o ${CMAKE_CURRENT_BINARY_DIR}/probe.o
            RESULT_VARIABLE status)
        string(COMPARE EQUAL "${status}" 0 compiles)
        set(D2T_KERNELS_COMPILE ${compiles} CACHE INTERNAL "")
    endif()
    if(NOT (D2T_KERNELS_COMPILE AND TARGET CUDA::cudart_static))
        message(STATUS "No working CUDA toolkit, 12 or later, was found: building for the CPU alone")
        return()
    endif()
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

file(GLOB kernels CONFIGURE_DEPENDS src/cuda/*.cu)
add_library(kernels OBJECT ${kernels})
set_target_properties(kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(kernels PRIVATE --fmad=false) # A fused multiply-add rounds differently from the CPU ops.

file(GLOB bindings CONFIGURE_DEPENDS src/cuda/*.cpp)
nanobind_add_module(_cuda ${bindings})
target_link_libraries(_cuda PRIVATE kernels CUDA::cudart_static)
install(TARGETS _cuda LIBRARY DESTINATION d2t/cpp_ops)
