# Checks the sources that the old FindCUDA module compiles, as in
# cuda_add_executable. Its targets hold ready-made objects, each written by a
# script that runs nvcc. CMake completes those scripts after the project has
# been read, so the launcher can still be put into them.

function(_cucheck_patch_script script condition options)
  list(JOIN options "]==] [==[" quoted)
  set(nvcc [[COMMAND "${CUDA_NVCC_EXECUTABLE}"]])
  file(READ "${script}" text)
  string(FIND "${text}" "${nvcc}" plain)
  string(FIND "${text}" "-DCUCHECK_COMMAND=" patched)
  if(plain EQUAL -1 AND patched EQUAL -1)
    message(FATAL_ERROR "cucheck cannot check what this copy of FindCUDA compiles: ${script} "
      "does not run CUDA_NVCC_EXECUTABLE. Use CMake's FindCUDA, or its CUDA language")
  endif()
  string(REPLACE "${nvcc}"
    "COMMAND bash [==[${CUCHECK_PREFIX}/share/cucheck/launch.sh]==] CUDA [==[${quoted}]==] -- --
    \"\${CUDA_NVCC_EXECUTABLE}\" $<${condition}:-DCUCHECK_COMMAND=1>" text "${text}")
  # Drop FindCUDA's -D__CUDACC__, which changes how clang reads CUDA's headers.
  string(REPLACE "set(CUDACC_DEFINE -D__CUDACC__)" "" text "${text}")
  file(WRITE "${script}" "${text}")
endfunction()

function(_cucheck_compile_generated_objects target condition options)
  get_target_property(objects ${target} SOURCES)
  get_target_property(folder ${target} BINARY_DIR)
  string(GENEX_STRIP "${objects}" objects)
  list(FILTER objects INCLUDE REGEX "[.]o$")
  # FindCUDA's device link always runs nvcc, which can link checked objects for
  # a GPU, but not those for the CPU device.
  set(device_link "${target}_intermediate_link[.]o")
  if(CUCHECK_DEVICE STREQUAL "cpu" AND objects MATCHES "${device_link}")
    message(FATAL_ERROR "cucheck: the CPU device cannot do FindCUDA's device link of '${target}'. "
      "Turn CUDA_SEPARABLE_COMPILATION off, and add -rdc=true to CUDA_NVCC_FLAGS")
  endif()
  list(FILTER objects EXCLUDE REGEX "${device_link}")
  if(NOT objects)
    return()
  endif()
  file(GLOB_RECURSE scripts "${folder}/*.cmake.pre-gen")
  foreach(object IN LISTS objects)
    cmake_path(GET object FILENAME name)
    cmake_path(ABSOLUTE_PATH object BASE_DIRECTORY "${folder}" OUTPUT_VARIABLE path)
    get_source_file_property(unchecked "${path}" TARGET_DIRECTORY ${target} GENERATED)
    foreach(script IN LISTS scripts)
      cmake_path(GET script FILENAME script_name)
      if(script_name STREQUAL "${name}.cmake.pre-gen")
        _cucheck_patch_script("${script}" "${condition}" "${options}")
        set(unchecked OFF)
      endif()
    endforeach()
    if(unchecked)
      message(WARNING "cucheck: ${name} in '${target}' is not checked, because a custom command "
        "makes it. If that runs nvcc, have it run ${CUCHECK_PREFIX}/bin/cucheck++")
    endif()
  endforeach()
endfunction()
