# The unit tests, and the same again with the runtime built for each sanitizer.

set(runtime_header "${PROJECT_SOURCE_DIR}/runtime/host/support/Precompiled.h")

function(cucheck_unit_test_program name)
  add_executable(${name} ${ARGN} ${unit_tests} "${PROJECT_SOURCE_DIR}/runtime/host/entry/Api.cpp")
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  # The symbolizer's tests look up their own lines.
  target_compile_options(${name} PRIVATE -O0 -gline-tables-only)
  target_precompile_headers(${name} PRIVATE "${runtime_header}" <gtest/gtest.h>)
  # The runtime finds the fake driver among the program's symbols.
  set_target_properties(${name} PROPERTIES
    ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

cucheck_unit_test_program(cucheck_unit_tests)
target_link_libraries(cucheck_unit_tests PRIVATE cucheck_rt_core)
gtest_discover_tests(cucheck_unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)

get_target_property(core_sources cucheck_rt_core SOURCES)
include(CheckCXXSourceCompiles)
foreach(sanitizer address thread)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=${sanitizer})
  check_cxx_source_compiles("int main() {}" CUCHECK_HAS_${sanitizer}_SANITIZER)
  unset(CMAKE_REQUIRED_FLAGS)
  if(NOT CUCHECK_HAS_${sanitizer}_SANITIZER)
    message(STATUS "The ${sanitizer} sanitizer is missing: the unit tests will not run under it")
    continue()
  endif()

  set(core cucheck_rt_core_${sanitizer})
  add_library(${core} OBJECT EXCLUDE_FROM_ALL ${core_sources})
  target_include_directories(${core} PUBLIC $<TARGET_PROPERTY:cucheck_rt_core,INCLUDE_DIRECTORIES>)
  target_compile_definitions(${core} PRIVATE $<TARGET_PROPERTY:cucheck_rt_core,COMPILE_DEFINITIONS>)
  target_link_libraries(${core} PUBLIC
    cucheck::cuda_headers Boost::headers cucheck::backtrace ${CMAKE_DL_LIBS} -fsanitize=${sanitizer})
  target_compile_options(${core} PUBLIC -O0 -gline-tables-only -fsanitize=${sanitizer})
  target_precompile_headers(${core} PRIVATE "${runtime_header}")
  cucheck_unity(${core} ${CUCHECK_RUNTIME_FOLDERS})

  set(name cucheck_unit_tests_${sanitizer})
  cucheck_unit_test_program(${name} EXCLUDE_FROM_ALL)
  target_link_libraries(${name} PRIVATE ${core})
  set_target_properties(${core} ${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

  # It is built only when it is about to run. The tests swallow stderr.
  add_test(NAME ${sanitizer}-sanitizer
    COMMAND sh -c [["$0" --build "$1" --target "$2" && "./$2" --gtest_brief=1]]
      "${CMAKE_COMMAND}" "${PROJECT_BINARY_DIR}" ${name})
  set_tests_properties(${sanitizer}-sanitizer PROPERTIES LABELS "unit;sanitizer" RUN_SERIAL ON
    ENVIRONMENT "ASAN_OPTIONS=log_path=stdout;TSAN_OPTIONS=log_path=stdout")
endforeach()
