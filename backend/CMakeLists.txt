vkscope_library(backend_host
  SOURCES connection.cpp host.cpp lane.cpp named_socket.cpp requests.cpp
          external/channel.cpp external/manifest.cpp external/plugin_process.cpp external/roster.cpp
          external/setup.cpp external/table.cpp
  PUBLIC plugin_sdk
  PRIVATE nlohmann_json::nlohmann_json
          plugin_browse plugin_check plugin_compare plugin_dependencies plugin_insights plugin_inspector plugin_memory
          plugin_navigator plugin_profiling plugin_replay plugin_shaders plugin_summary)
# They only pass messages on, and optimising them would take most of their build.
set_source_files_properties(external/channel.cpp external/manifest.cpp external/roster.cpp external/setup.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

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

vkscope_library(backend_mcp
  SOURCES mcp/actions.cpp mcp/capture.cpp mcp/reply.cpp mcp/server.cpp mcp/settings.cpp mcp/toolbox.cpp mcp/tools.cpp
  PUBLIC backend_host
  PRIVATE nlohmann_json::nlohmann_json replay_launch)
target_compile_options(backend_mcp PRIVATE -O0)

# The command line and the terminal debugger, which share their reports.
vkscope_library(backend_cli
  SOURCES cli/arguments.cpp cli/command_list.cpp cli/grammar.cpp cli/completions.cpp cli/manual.cpp
          cli/cache_options.cpp cli/detached.cpp cli/diff.cpp cli/plugins.cpp cli/sessions.cpp
          cli/capture.cpp cli/check.cpp cli/check_report.cpp cli/doctor.cpp cli/graph.cpp
          cli/edit.cpp cli/faults.cpp cli/interrupt.cpp cli/keyboard.cpp cli/local_backend.cpp
          cli/memory.cpp cli/memory_report.cpp cli/profile.cpp cli/profile_report.cpp cli/why.cpp cli/written_text.cpp
          cli/replay.cpp cli/rpc.cpp cli/summary.cpp cli/terminal.cpp cli/trigger.cpp cli/view.cpp cli/wording.cpp
          cli/why_report.cpp
          debug/browsing.cpp debug/causes.cpp debug/contents.cpp debug/debug.cpp debug/debugger.cpp
          debug/line_editor.cpp debug/link.cpp debug/reports.cpp debug/shaders.cpp debug/words.cpp
  PUBLIC backend_host
  PRIVATE backend_dap backend_http backend_mcp replay_launch CLI11::CLI11 ${VKSCOPE_LIBEDIT})
target_include_directories(backend_cli SYSTEM PRIVATE ${VKSCOPE_LIBEDIT_INCLUDE})
# They only pass questions on and print answers.
target_compile_options(backend_cli PRIVATE -O0)
set_source_files_properties(cli/command_list.cpp PROPERTIES COMPILE_DEFINITIONS VKSCOPE_VERSION="${PROJECT_VERSION}")

add_executable(vkscope main.cpp)
target_link_libraries(vkscope PRIVATE backend_cli)
add_dependencies(vkscope vkscope_layer vkscope_layout vkscope_probe vkscope_worker)

# The program writes its own man page and completions, so they always agree with its --help.
set(share ${PROJECT_BINARY_DIR}/share)
set(manual ${share}/man/man1/vkscope.1)
set(bash_script ${share}/bash-completion/completions/vkscope)
set(zsh_script ${share}/zsh/site-functions/_vkscope)
file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions ${share}/zsh/site-functions)
add_custom_command(OUTPUT ${manual} ${bash_script} ${zsh_script}
  COMMAND vkscope manual > ${manual}
  COMMAND vkscope completions bash > ${bash_script}
  COMMAND vkscope completions zsh > ${zsh_script}
  DEPENDS vkscope
  COMMENT "Writing the man page and the completions"
  VERBATIM)
add_custom_target(vkscope_shell_files ALL DEPENDS ${manual} ${bash_script} ${zsh_script})
install(FILES ${manual} DESTINATION share/man/man1)
install(FILES ${bash_script} DESTINATION share/bash-completion/completions)
install(FILES ${zsh_script} DESTINATION share/zsh/site-functions)
