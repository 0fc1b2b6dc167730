# A project that compiles CUDA through the old FindCUDA module.
cmake_minimum_required(VERSION 3.18)
project(legacy LANGUAGES CXX)
find_package(CUDA REQUIRED)

list(APPEND CUDA_NVCC_FLAGS -rdc=true -DFACTOR=2 -arch=${ARCHITECTURE})
cuda_add_executable(app ../project/main.cpp ../project/fetch.cpp ../project/steps/fill.cu
  ../project/steps/offset.cu)

add_custom_command(OUTPUT own.o COMMAND "${CMAKE_CXX_COMPILER}" -x c++ -c /dev/null -o own.o)
target_sources(app PRIVATE own.o)

enable_testing()
add_test(NAME correct COMMAND app 4 4)
add_test(NAME kernel-overrun COMMAND app 5 4)
add_test(NAME copy-overrun COMMAND app 4 5)
