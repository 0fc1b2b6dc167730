# The `cucheck` command of a build tree or an installation. A wheel has the same
# package at its top instead; see build_hook.py.

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" cucheck/*)
list(FILTER modules EXCLUDE REGEX "__pycache__")
foreach(module IN LISTS modules)
  configure_file(${module} "${PROJECT_BINARY_DIR}/share/cucheck/python/${module}" COPYONLY)
endforeach()
configure_file(launcher.py "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cucheck" COPYONLY)
