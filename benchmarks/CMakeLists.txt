# The native half of the benchmarks, which run.py builds and loads. Only this target is tuned to the
# machine; fastols itself is built as its users get it.
cmake_minimum_required(VERSION 3.21)
project(fastols_benchmarks LANGUAGES CXX)
add_subdirectory(.. fastols EXCLUDE_FROM_ALL)
add_library(native MODULE native.cpp)
target_link_libraries(native PRIVATE fastols::fastols)
fastols_warnings(native)
# GCC's own AVX-512 intrinsics, which Eigen calls, leave vectors undefined on purpose.
target_compile_options(native PRIVATE -O3 -march=native
  $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
