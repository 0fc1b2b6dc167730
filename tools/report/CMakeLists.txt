# What `cucheck report` runs. It renders reports with the runtime's own code.
add_executable(cucheck-report Main.cpp MergedLogs.cpp)
target_link_libraries(cucheck-report PRIVATE cucheck_rt_core nlohmann_json::nlohmann_json)
set_target_properties(cucheck-report PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
