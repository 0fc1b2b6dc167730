# The names of CUDA's errors come from the toolkit.
file(STRINGS "${CUCHECK_CUDA_ROOT}/include/driver_types.h" errors
  REGEX "^ *cuda(Success|Error[A-Za-z0-9]+) *= *[0-9]")
list(TRANSFORM errors REPLACE "^ *([A-Za-z0-9]+).*" "CUCHECK_ERROR(\\1)\n")
string(JOIN "" errors ${errors})
file(CONFIGURE OUTPUT ErrorNames.def CONTENT "${errors}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
add_library(cucheck_cpu SHARED ${sources} ../host/support/Rebinding.cpp)
target_include_directories(cucheck_cpu PRIVATE . ../host ../include "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(cucheck_cpu
  PRIVATE cucheck_rt cucheck::cuda_headers Boost::context Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(cucheck_cpu PRIVATE -fvisibility=hidden -frounding-math)
set_target_properties(cucheck_cpu PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
cucheck_unity(cucheck_cpu api device kernel)
cucheck_private_cxx(cucheck_cpu)
target_link_options(cucheck_cpu PRIVATE LINKER:--wrap=malloc,--wrap=realloc,--wrap=free)
# The library's threads keep running after a dlclose, so it is never unloaded.
target_link_options(cucheck_cpu PRIVATE
  LINKER:-z,defs,-z,nodelete,--exclude-libs,ALL,-Bsymbolic-functions)
