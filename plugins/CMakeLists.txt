# A plugin is a folder and a library, which links the sdk and no other plugin.
vkscope_library(plugin_sdk
  SOURCES sdk/accesses.cpp sdk/contents.cpp sdk/context.cpp sdk/csv.cpp sdk/events.cpp sdk/filter_program.cpp
          sdk/methods.cpp sdk/pictures.cpp sdk/pipelines.cpp sdk/pixel_changes.cpp
          sdk/resource_names.cpp sdk/session.cpp sdk/shader_names.cpp sdk/terms.cpp
          sdk/cache_budgets.cpp sdk/picture_cache.cpp sdk/quantity.cpp sdk/json_file.cpp
  PUBLIC protocol replay_engine replay_image replay_model
  PRIVATE nlohmann_json::nlohmann_json)
# It handles little text, and optimising the JSON library would take most of its build.
set_source_files_properties(sdk/json_file.cpp PROPERTIES COMPILE_OPTIONS -O0)

vkscope_library(plugin_browse SOURCES browse/browse.cpp browse/facts.cpp browse/find.cpp browse/paths.cpp browse/rows.cpp PUBLIC plugin_sdk)
# It only puts other plugins' answers into words, a page at a time.
target_compile_options(plugin_browse PRIVATE -O0)
file(GLOB compare CONFIGURE_DEPENDS compare/*.cpp)
vkscope_library(plugin_compare SOURCES ${compare} PUBLIC plugin_sdk)
vkscope_library(plugin_dependencies
  SOURCES dependencies/data_edges.cpp dependencies/dependencies.cpp dependencies/drawing.cpp
          dependencies/folded_view.cpp dependencies/folds.cpp dependencies/graphviz.cpp dependencies/pass_graph.cpp
          dependencies/pass_names.cpp dependencies/selection.cpp dependencies/view_description.cpp
          dependencies/view_graph.cpp dependencies/view_methods.cpp
  PUBLIC graph plugin_sdk)
file(GLOB_RECURSE insights CONFIGURE_DEPENDS insights/*.cpp)
list(FILTER insights EXCLUDE REGEX "/insights/check/[^/]*$")
vkscope_library(plugin_insights SOURCES ${insights} PUBLIC plugin_sdk)
add_subdirectory(insights/check)
file(GLOB_RECURSE inspector CONFIGURE_DEPENDS inspector/*.cpp)
vkscope_library(plugin_inspector SOURCES ${inspector} PUBLIC plugin_sdk replay_disassembly replay_exr)
vkscope_library(plugin_memory
  SOURCES memory/allocations.cpp memory/inventory.cpp memory/memory.cpp memory/selection.cpp PUBLIC plugin_sdk)
vkscope_library(plugin_navigator
  SOURCES navigator/attachments.cpp navigator/breakpoints.cpp navigator/filter.cpp navigator/navigator.cpp
          navigator/position.cpp navigator/read_backs.cpp navigator/stepping.cpp
  PUBLIC plugin_sdk)
file(GLOB profiling CONFIGURE_DEPENDS profiling/*.cpp)
vkscope_library(plugin_profiling SOURCES ${profiling} PUBLIC plugin_sdk replay_disassembly)
set_source_files_properties(profiling/profile_cache.cpp
  PROPERTIES COMPILE_DEFINITIONS VKSCOPE_VERSION="${PROJECT_VERSION}")
vkscope_library(plugin_replay SOURCES replay/cache_methods.cpp replay/replay.cpp replay/verification.cpp PUBLIC plugin_sdk)
file(GLOB_RECURSE shaders CONFIGURE_DEPENDS shaders/*.cpp)
vkscope_library(plugin_shaders SOURCES ${shaders} PUBLIC plugin_sdk replay_disassembly)
vkscope_library(plugin_summary SOURCES summary/summary.cpp PUBLIC plugin_sdk)
