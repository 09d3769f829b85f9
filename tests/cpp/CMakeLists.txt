add_library(checks OBJECT main.cpp)
add_library(api_checks OBJECT
  test_api.cpp test_effects.cpp test_many.cpp test_penalties.cpp test_reports.cpp test_structure.cpp)
foreach(objects checks api_checks)
  target_link_libraries(${objects} PRIVATE fastols::fastols)
  fastols_warnings(${objects})
endforeach()

function(fastols_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE checks fastols::fastols)
  fastols_warnings(${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

fastols_test(test_api $<TARGET_OBJECTS:api_checks>)
add_test(NAME test_api_baseline COMMAND test_api)
set_tests_properties(test_api_baseline PROPERTIES ENVIRONMENT FASTOLS_ISA=baseline)

# The linker takes these kernels in place of the library's baseline ones.
if(NOT MSVC AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES sanitize=thread)
  add_library(eight_lanes OBJECT ${PROJECT_SOURCE_DIR}/cpp/src/kernels/kernels.cpp)
  target_include_directories(eight_lanes PRIVATE
    eight_lanes ${PROJECT_SOURCE_DIR}/cpp/src ${PROJECT_SOURCE_DIR}/cpp/include)
  target_compile_features(eight_lanes PRIVATE cxx_std_17)
  target_compile_definitions(eight_lanes PRIVATE FASTOLS_ISA=baseline)
  # Optimising it under the sanitizers takes minutes.
  target_compile_options(eight_lanes PRIVATE -O1 -ffp-contract=off -fno-sanitize=undefined)
  fastols_test(test_api_eight_lanes $<TARGET_OBJECTS:api_checks> $<TARGET_OBJECTS:eight_lanes>)
  set_tests_properties(test_api_eight_lanes PROPERTIES ENVIRONMENT FASTOLS_ISA=baseline)
endif()

fastols_test(test_internals test_internals.cpp)
target_include_directories(test_internals PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_compile_definitions(test_internals PRIVATE Eigen=fastols_eigen EIGEN_NO_DEBUG)
target_compile_options(test_internals PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-ffp-contract=off>)

add_test(NAME demo COMMAND fastols_demo)
set_tests_properties(demo PROPERTIES PASS_REGULAR_EXPRESSION "closed form 0.9.*descent 0.9")
