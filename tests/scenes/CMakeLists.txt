vkscope_library(test_scenes
  SOURCES commands.cpp contents.cpp descriptors.cpp device.cpp instance.cpp pass.cpp pass_recording.cpp pipelines.cpp
          program.cpp rewrite.cpp scene.cpp swapchain.cpp trace.cpp
  PUBLIC replay_api test_served test_support Vulkan::Vulkan
  PRIVATE replay_trace)
set_source_files_properties(pipelines.cpp PROPERTIES COMPILE_DEFINITIONS VKSCOPE_GLSLANG="${VKSCOPE_GLSLANG}")
