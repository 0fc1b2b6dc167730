find_library(CUCHECK_CLANG_LIBRARY
  NAMES "libclang-cpp.so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}" clang-cpp
  PATHS "${LLVM_LIBRARY_DIR}" NO_DEFAULT_PATH REQUIRED)

configure_file(Config.h.in Config.h @ONLY)

find_program(CUCHECK_TABLEGEN llvm-tblgen PATHS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
add_custom_command(OUTPUT NvccFlags.inc
  COMMAND "${CUCHECK_TABLEGEN}" -gen-opt-parser-defs -I "${LLVM_INCLUDE_DIR}"
    "${CMAKE_CURRENT_SOURCE_DIR}/NvccFlags.td" -o NvccFlags.inc
  DEPENDS NvccFlags.td
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cucheck++ ${sources} NvccFlags.inc)
target_include_directories(cucheck++ SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(cucheck++ PRIVATE "${PROJECT_SOURCE_DIR}/runtime/include")
target_link_libraries(cucheck++ PRIVATE cucheck::llvm "${CUCHECK_CLANG_LIBRARY}" LLVM)
set_target_properties(cucheck++ PROPERTIES
  # As one unit, the files build and lint in a fraction of the time.
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)"
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/../llvm/lib;${LLVM_LIBRARY_DIR}")

file(GLOB headers RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  prelude.h prelude/*.h fallback/*.h fallback/*/*.h)
foreach(header IN LISTS headers)
  configure_file(${header} "${PROJECT_BINARY_DIR}/include/cucheck/${header}" COPYONLY)
endforeach()

# The build folder may be copied to a machine that lacks LLVM's OpenMP library.
# An installation depends on the package instead.
set(openmp_header "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include/omp.h")
if(EXISTS "${openmp_header}" AND EXISTS "${LLVM_LIBRARY_DIR}/libomp.so.5")
  set(openmp "${PROJECT_BINARY_DIR}/lib/openmp")
  configure_file("${openmp_header}" "${openmp}/omp.h" COPYONLY)
  configure_file("${LLVM_LIBRARY_DIR}/libomp.so.5" "${openmp}/libomp.so.5" COPYONLY)
  file(CONFIGURE OUTPUT "${openmp}/libomp.so" CONTENT "INPUT(libomp.so.5)\n")
endif()
