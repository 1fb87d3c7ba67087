vkscope_library(replay_settings SOURCES settings.cpp PUBLIC replay_base)

add_library(vkscope_layer MODULE
  buffer_contents.cpp call_stacks.cpp capture.cpp command_hooks.cpp descriptor_hooks.cpp director.cpp hooks.cpp
  image_contents.cpp
  in_flight.cpp layer.cpp objects.cpp queue_hooks.cpp read_back.cpp recording.cpp resource_hooks.cpp stream.cpp)
target_link_libraries(vkscope_layer PRIVATE replay_device replay_settings replay_trace)
# It is loaded into other people's programs: it brings its own C++ runtime and shows them none of it. It stays loaded
# between instances, so that frames are counted, and a capture goes on, across them.
target_link_options(vkscope_layer PRIVATE
  -static-libstdc++ -static-libgcc "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(vkscope_layer PROPERTIES
  OUTPUT_NAME VkLayer_vkscope
  LIBRARY_OUTPUT_DIRECTORY ${VKSCOPE_PARTS}/capture
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
configure_file(manifest.json.in ${VKSCOPE_PARTS}/capture/VkLayer_vkscope.json @ONLY)
