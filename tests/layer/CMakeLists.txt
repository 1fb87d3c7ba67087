add_library(vkscope_test_layer MODULE
  counters.cpp executables.cpp faults.cpp layer.cpp memory.cpp own_extensions.cpp queues.cpp quirks.cpp)
target_link_libraries(vkscope_test_layer PRIVATE replay_device)
target_include_directories(vkscope_test_layer PRIVATE $<TARGET_PROPERTY:test_support,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_options(vkscope_test_layer PRIVATE
  -static-libstdc++ -static-libgcc "LINKER:--version-script=${PROJECT_SOURCE_DIR}/replay/capture/exports.map"
  LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(vkscope_test_layer PROPERTIES OUTPUT_NAME VkLayer_vkscope_test)
configure_file(manifest.json.in VkLayer_vkscope_test.json @ONLY)
add_dependencies(test_scenes vkscope_test_layer)

vkscope_test(gpu_like_test SOURCES faults_test.cpp layer_test.cpp memory_test.cpp queues_test.cpp specification_test.cpp
  LINK test_scenes)
vkscope_pytest(hiding_test test_hiding.py)
