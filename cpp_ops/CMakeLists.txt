cmake_minimum_required(VERSION 3.25)
project(d2t_ops LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_ops NOMINSIZE ${sources})
install(TARGETS _ops LIBRARY DESTINATION d2t/cpp_ops)

set(D2T_CUDA AUTO CACHE STRING "Build the CUDA kernels: ON, OFF, or AUTO for wherever they compile")
if(NOT D2T_CUDA STREQUAL "OFF")
    include(cuda.cmake)
endif()
