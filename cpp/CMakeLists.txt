# Compiled code gets an Eigen namespace of its own, so that the linker cannot mix its copies of
# Eigen's inline functions with those of other flags. Double-double arithmetic needs strict IEEE.
function(fastols_compiled target namespace)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_definitions(${target} PRIVATE Eigen=${namespace} EIGEN_NO_DEBUG EIGEN_FAST_MATH=0)
  target_include_directories(${target} PRIVATE include src)
  target_include_directories(${target} SYSTEM PRIVATE ${FASTOLS_EIGEN})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    target_compile_options(${target} PRIVATE /fp:precise)
  else()
    # A parent project with no build type would otherwise get kernels that are not optimised.
    target_compile_options(${target} PRIVATE ${FASTOLS_GNU_PREFIX}-fno-fast-math
      ${FASTOLS_GNU_PREFIX}-ffp-contract=off $<$<CONFIG:>:${FASTOLS_GNU_PREFIX}-O3>)
  endif()
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)
  fastols_warnings(${target})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/src/kernels/kernels.cpp)
add_library(fastols STATIC ${sources})
add_library(fastols::fastols ALIAS fastols)
fastols_compiled(fastols fastols_eigen)
target_link_libraries(fastols PUBLIC Threads::Threads)
target_include_directories(fastols INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(fastols SYSTEM INTERFACE
  $<BUILD_INTERFACE:${FASTOLS_EIGEN}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/fastols/eigen>)

function(fastols_kernels isa)
  add_library(fastols_${isa} OBJECT src/kernels/kernels.cpp)
  fastols_compiled(fastols_${isa} fastols_eigen_${isa})
  target_compile_definitions(fastols_${isa} PRIVATE FASTOLS_ISA=${isa})
  target_compile_options(fastols_${isa} PRIVATE
    ${ARGN} $<$<CXX_COMPILER_ID:GNU>:-Wno-ignored-attributes>)  # vectors as template arguments
  target_sources(fastols PRIVATE $<TARGET_OBJECTS:fastols_${isa}>)
endfunction()

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #if !defined(__x86_64__) && !defined(_M_X64)
  #error
  #endif
  int main() {}" FASTOLS_X86)
fastols_kernels(baseline)
if(FASTOLS_X86)
  target_compile_definitions(fastols PRIVATE FASTOLS_X86)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    fastols_kernels(avx2 /arch:AVX2 /D__FMA__)
    fastols_kernels(avx512 /arch:AVX512 /D__FMA__)
  else()
    fastols_kernels(avx2 -mavx2 -mfma)
    fastols_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mfma
      ${FASTOLS_GNU_PREFIX}-mprefer-vector-width=512)
    # GCC's own intrinsics set off these warnings.
    target_compile_options(fastols_avx512 PRIVATE
      $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
  endif()
endif()

if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_core NO_EXTRAS
    bindings/module.cpp bindings/arrow.cpp bindings/table.cpp bindings/model.cpp
    bindings/state.cpp bindings/inference.cpp bindings/options.cpp bindings/errors.cpp
    bindings/labels.cpp bindings/selection.cpp bindings/many_fits.cpp)
  target_link_libraries(_core PRIVATE fastols)
  target_compile_definitions(_core PRIVATE FASTOLS_VERSION="${SKBUILD_PROJECT_VERSION_FULL}")
  fastols_warnings(_core)
  install(TARGETS _core DESTINATION fastols)
  return()
endif()

if(FASTOLS_DEMO OR FASTOLS_TESTS)
  add_executable(fastols_demo demo/main.cpp demo/csv.cpp)
  target_link_libraries(fastols_demo PRIVATE fastols)
  fastols_warnings(fastols_demo)
  install(TARGETS fastols_demo)
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fastols)
write_basic_package_version_file(fastolsConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS fastols EXPORT fastolsTargets)
install(EXPORT fastolsTargets NAMESPACE fastols:: DESTINATION ${package_dir})
install(FILES fastolsConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/fastolsConfigVersion.cmake
  DESTINATION ${package_dir})
install(DIRECTORY include/fastols TYPE INCLUDE)
install(DIRECTORY ${FASTOLS_EIGEN} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/fastols)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
