# A part of the device runtime, as bitcode for the plugin to embed. The macro
# CUCHECK_<name>_BITCODE names the file.
function(cucheck_device_bitcode name source)
  set(source "${PROJECT_SOURCE_DIR}/runtime/device/${source}")
  set(bitcode "${CMAKE_CURRENT_BINARY_DIR}/${name}.bc")
  add_custom_command(OUTPUT "${bitcode}"
    COMMAND "${CUCHECK_CLANG}" -std=c++17 -O2 -Wall -Wextra -ffreestanding
      --cuda-device-only --offload-arch=sm_70 --cuda-feature=+ptx64
      -nocudainc -nocudalib --cuda-path-ignore-env -Wno-unknown-cuda-version
      "-I${PROJECT_SOURCE_DIR}/runtime/include"
      -MD -MF "${bitcode}.d" -MT "${bitcode}"
      -emit-llvm -c "${source}" -o "${bitcode}"
    DEPENDS "${source}"
    DEPFILE "${bitcode}.d"
    VERBATIM)
  set_property(SOURCE device/core/DeviceRuntime.cpp APPEND PROPERTY OBJECT_DEPENDS "${bitcode}")
  set_property(SOURCE device/core/DeviceRuntime.cpp APPEND PROPERTY
    COMPILE_DEFINITIONS "CUCHECK_${name}_BITCODE=\"${bitcode}\"")
endfunction()
cucheck_device_bitcode(DEVICE Entry.cu)
cucheck_device_bitcode(SHADOW shadow/Entry.cu)
cucheck_device_bitcode(OPTIONAL optional/Entry.cu)
set_property(SOURCE device/core/DeviceRuntime.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# Clang's headers and LLVM's are precompiled apart: few files need both.
function(cucheck_plugin_part name header)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PRIVATE . "${PROJECT_SOURCE_DIR}/runtime/include")
  target_link_libraries(${name} PRIVATE cucheck::llvm)
  target_compile_options(${name} PRIVATE -fno-exceptions -fvisibility-inlines-hidden)
  # The definition must match the one that LLVM was built with.
  if(NOT LLVM_ENABLE_ASSERTIONS)
    target_compile_definitions(${name} PRIVATE NDEBUG)
  endif()
  target_precompile_headers(${name} PRIVATE ${header})
endfunction()
cucheck_plugin_part(cucheck_plugin_ast ast/Precompiled.h *.cpp ast/*.cpp
  ast/warnings/*.cpp)
cucheck_plugin_part(cucheck_plugin_ir common/Precompiled.h
  common/*.cpp dialect/*.cpp host/*.cpp ptx/*.cpp cpu/*.cpp device/*/*.cpp
  device/checks/*/*.cpp device/checks/*/*/*.cpp)

cucheck_unity(cucheck_plugin_ast ast ast/warnings)
file(GLOB check_folders LIST_DIRECTORIES true device/checks/* device/checks/*/*)
cucheck_unity(cucheck_plugin_ir common cpu dialect host ptx device/core device/model
  ${check_folders})

# The same passes without Clang, for opt to load. It is not installed.
add_library(cucheck_passes MODULE device/OptPlugin.cpp $<TARGET_OBJECTS:cucheck_plugin_ir>)
set_target_properties(cucheck_passes PROPERTIES OUTPUT_NAME cucheck-passes PREFIX "")
target_include_directories(cucheck_passes PRIVATE
  $<TARGET_PROPERTY:cucheck_plugin_ir,INCLUDE_DIRECTORIES>)
target_compile_definitions(cucheck_passes PRIVATE
  $<TARGET_PROPERTY:cucheck_plugin_ir,COMPILE_DEFINITIONS>)
target_link_libraries(cucheck_passes PRIVATE cucheck::llvm)

# The same passes as a program, for the kernels that Triton compiles.
add_executable(cucheck-triton triton/Main.cpp $<TARGET_OBJECTS:cucheck_plugin_ir>)
set_target_properties(cucheck-triton PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$<TARGET_PROPERTY:cucheck++,INSTALL_RPATH>")
target_include_directories(cucheck-triton PRIVATE
  $<TARGET_PROPERTY:cucheck_plugin_ir,INCLUDE_DIRECTORIES>)
target_compile_definitions(cucheck-triton PRIVATE
  $<TARGET_PROPERTY:cucheck_plugin_ir,COMPILE_DEFINITIONS>)
target_link_libraries(cucheck-triton PRIVATE cucheck::llvm LLVM)

# References to LLVM are made weak. Another version of clang can then load the
# plugin far enough for VersionCheck.cpp to say what is wrong.
set(weak_symbols)
foreach(prefix _ZN _ZNK _ZNO _ZNR _ZNKR _ZT?N _ZThn*_N)
  list(APPEND weak_symbols "-W${prefix}4llvm*" "-W${prefix}5clang*")
endforeach()
set(plugin_objects
  "$<FILTER:$<TARGET_OBJECTS:cucheck_plugin_ast>,INCLUDE,[.]o$>"
  "$<FILTER:$<TARGET_OBJECTS:cucheck_plugin_ir>,INCLUDE,[.]o$>")
add_custom_command(OUTPUT Plugin.o
  COMMAND "${CMAKE_LINKER}" -r ${plugin_objects} -o Plugin.o
  COMMAND "${CMAKE_OBJCOPY}" --wildcard ${weak_symbols} Plugin.o
  DEPENDS cucheck_plugin_ast cucheck_plugin_ir ${plugin_objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(cucheck_plugin MODULE Plugin.o)
set_target_properties(cucheck_plugin PROPERTIES
  OUTPUT_NAME cucheck PREFIX "" LINKER_LANGUAGE CXX)
target_link_options(cucheck_plugin PRIVATE LINKER:-Bsymbolic-functions)
