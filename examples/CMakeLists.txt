# Ordinary Vulkan programs to capture. They use nothing from the rest of the project.
include(shaders.cmake)

add_library(example_gpu STATIC gpu/bindings.cpp gpu/commands.cpp gpu/device.cpp gpu/pipeline.cpp gpu/resources.cpp)
target_include_directories(example_gpu PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(example_gpu PUBLIC Vulkan::Vulkan)

add_executable(
  vkscope_demo
  demo/embers.cpp
  demo/geometry_passes.cpp
  demo/lighting_passes.cpp
  demo/main.cpp
  demo/mesh.cpp
  demo/options.cpp
  demo/post_passes.cpp
  demo/renderer.cpp
  demo/scene.cpp
  demo/targets.cpp)
set_target_properties(vkscope_demo PROPERTIES OUTPUT_NAME vkscope-demo)
target_link_libraries(vkscope_demo PRIVATE example_gpu PNG::PNG)
example_shaders(vkscope_demo demo/shaders)

add_executable(vkscope_compute compute/main.cpp)
set_target_properties(vkscope_compute PROPERTIES OUTPUT_NAME vkscope-compute)
target_link_libraries(vkscope_compute PRIVATE example_gpu)
example_shaders(vkscope_compute compute/shaders)
