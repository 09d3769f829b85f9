function(fastols_test name)
  add_executable(${name} ${ARGN} main.cpp)
  target_link_libraries(${name} PRIVATE fastols::fastols)
  fastols_warnings(${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

fastols_test(test_api test_api.cpp)
add_test(NAME test_api_baseline COMMAND test_api)
set_tests_properties(test_api_baseline PROPERTIES ENVIRONMENT FASTOLS_ISA=baseline)

fastols_test(test_internals test_internals.cpp)
target_include_directories(test_internals PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_compile_definitions(test_internals PRIVATE Eigen=fastols_eigen EIGEN_NO_DEBUG)
target_compile_options(test_internals PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-ffp-contract=off>)

add_test(NAME demo COMMAND fastols_demo)
set_tests_properties(demo PROPERTIES PASS_REGULAR_EXPRESSION "closed form 0.9.*descent 0.9")
