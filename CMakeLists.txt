cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  message(FATAL_ERROR "cucheck is a compiler, and must be installed before the project that uses "
    "it is configured. In place of FetchContent or add_subdirectory, use ExternalProject_Add, as "
    "${CMAKE_CURRENT_SOURCE_DIR}/docs/installing.md shows.")
endif()

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(PreferClang)

project(cucheck VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Release flags" FORCE)
endif()
add_compile_options(-Wall -Wextra)

# The build tree has the layout of an installation.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include(Dependencies)
include(Unity)

add_subdirectory(runtime)
add_subdirectory(plugin)
add_subdirectory(driver)
add_subdirectory(tools/report)
add_subdirectory(python)

include(Install)

option(BUILD_TESTING "Build cucheck's own tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
