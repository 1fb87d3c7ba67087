vkscope_library(backend_host
  SOURCES connection.cpp host.cpp lane.cpp named_socket.cpp
  PUBLIC plugin_sdk
  PRIVATE plugin_check plugin_dependencies plugin_insights plugin_inspector plugin_memory plugin_navigator
          plugin_profiling plugin_replay plugin_shaders plugin_summary)

vkscope_library(backend_http
  SOURCES http/event_log.cpp http/guard.cpp http/posts.cpp http/server.cpp
  PUBLIC backend_host
  PRIVATE httplib::httplib)
# Optimising the library's header would take longer than all the time that it could save.
set_source_files_properties(http/server.cpp PROPERTIES COMPILE_OPTIONS -O0)

vkscope_library(backend_dap
  SOURCES dap/adapter.cpp dap/inspection.cpp dap/launch.cpp dap/link.cpp dap/program.cpp
          dap/shader_sources.cpp dap/shader_stepper.cpp
  PRIVATE protocol nlohmann_json::nlohmann_json replay_launch)
# It only passes small messages on, and optimising the JSON library would take most of its build.
target_compile_options(backend_dap PRIVATE -O0)

vkscope_library(backend_cli
  SOURCES cli/arguments.cpp cli/capture.cpp cli/check.cpp cli/check_report.cpp cli/doctor.cpp cli/graph.cpp
          cli/edit.cpp cli/faults.cpp cli/interrupt.cpp cli/keyboard.cpp cli/local_backend.cpp
          cli/memory.cpp cli/memory_report.cpp cli/profile.cpp cli/profile_report.cpp cli/why.cpp cli/written_text.cpp
          cli/replay.cpp cli/rpc.cpp cli/summary.cpp cli/terminal.cpp cli/trigger.cpp cli/view.cpp cli/wording.cpp
  PUBLIC backend_host
  PRIVATE backend_dap backend_http replay_launch CLI11::CLI11)
set_source_files_properties(cli/arguments.cpp PROPERTIES COMPILE_DEFINITIONS VKSCOPE_VERSION="${PROJECT_VERSION}")

add_executable(vkscope main.cpp)
target_link_libraries(vkscope PRIVATE backend_cli)
add_dependencies(vkscope vkscope_layer vkscope_layout vkscope_probe vkscope_worker)
