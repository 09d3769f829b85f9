cmake_minimum_required(VERSION 3.21)
project(fastols VERSION 0.2.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
option(FASTOLS_DEMO "Build fastols_demo" ${PROJECT_IS_TOP_LEVEL})
option(FASTOLS_TESTS "Build the C++ tests" OFF)
option(FASTOLS_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
set(FASTOLS_EIGEN ${PROJECT_SOURCE_DIR}/extern/eigen)

# clang-cl sets MSVC too, but takes GCC's options for instruction sets and arithmetic.
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  add_compile_options(/Zc:lambda)  # lambdas as the standard has them
elseif(MSVC)
  set(FASTOLS_GNU_PREFIX /clang:)
endif()
if(MSVC)
  # A mutex that also works with an older C++ runtime, which Python may have loaded already.
  add_compile_definitions(_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR)
endif()

function(fastols_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /wd4244 /wd4267 /utf-8)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow)
  endif()
  if(FASTOLS_WERROR)
    target_compile_options(${target} PRIVATE $<IF:$<BOOL:${MSVC}>,/WX,-Werror>)
  endif()
endfunction()

add_subdirectory(cpp)
if(FASTOLS_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
