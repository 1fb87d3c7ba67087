add_executable(launch_subject subject.cpp)
target_link_libraries(launch_subject PRIVATE Vulkan::Vulkan)

vkscope_test(launch_test
  SOURCES environment_test.cpp outcome_test.cpp output_test.cpp stacks_test.cpp
  LINK replay_launch replay_model
  NEEDS launch_subject vkscope_compute vkscope_demo vkscope_layer)
target_compile_definitions(launch_test PRIVATE COMPUTE_PROGRAM="$<TARGET_FILE:vkscope_compute>")
