set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB generator CONFIGURE_DEPENDS generator/*.py)
add_custom_command(
  OUTPUT ${generated}/replay/api/calls.h ${generated}/replay/api/tables.cpp
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
          ${VKSCOPE_VK_XML} ${CMAKE_CURRENT_SOURCE_DIR}/trace_events.xml ${generated}/replay/api
  DEPENDS ${generator} ${VKSCOPE_VK_XML} trace_events.xml
  COMMENT "Generating the type tables from vk.xml"
  VERBATIM)

vkscope_library(replay_api
  SOURCES command_log.cpp formats.cpp ignored.cpp json.cpp names.cpp record.cpp types.cpp walker.cpp
          ${generated}/replay/api/calls.h ${generated}/replay/api/tables.cpp
  PUBLIC replay_base Vulkan::Headers
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(replay_api SYSTEM PUBLIC ${generated})
