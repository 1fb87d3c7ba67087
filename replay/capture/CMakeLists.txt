vkscope_library(replay_settings SOURCES settings.cpp PUBLIC replay_base)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /settings.cpp$)
add_library(vkscope_layer MODULE ${sources})
target_link_libraries(vkscope_layer PRIVATE replay_device replay_settings replay_trace)
# It is loaded into other people's programs: it brings its own C++ runtime and shows them none of it. It stays loaded
# between instances, so that frames are counted, and a capture goes on, across them. vkscope.h finds it by its file's
# name and calls its entry point, so neither may ever change.
target_link_options(vkscope_layer PRIVATE
  -static-libstdc++ -static-libgcc "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-z,nodelete LINKER:--no-undefined LINKER:--entry=vkscopeAnswer)
set_target_properties(vkscope_layer PROPERTIES
  OUTPUT_NAME VkLayer_vkscope
  LIBRARY_OUTPUT_DIRECTORY ${VKSCOPE_PARTS}/capture
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
configure_file(vkscope.h ${PROJECT_BINARY_DIR}/include/vkscope.h COPYONLY)
# As kOwn, in shown_device.cpp.
if(Vulkan_VERSION VERSION_GREATER_EQUAL 1.3.264)
  set(OWN_EXTENSIONS [[{"name": "VK_EXT_frame_boundary", "spec_version": "1"}]])
endif()
configure_file(manifest.json.in ${VKSCOPE_PARTS}/capture/VkLayer_vkscope.json @ONLY)
