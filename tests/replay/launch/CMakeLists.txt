add_executable(launch_subject subject.cpp)
target_link_libraries(launch_subject PRIVATE Vulkan::Vulkan)

# As a user would build it: strict C99, not position-independent, with only the installed header's folder.
add_executable(marking_subject marking_subject.c)
target_include_directories(marking_subject PRIVATE ${PROJECT_BINARY_DIR}/include)
target_compile_options(marking_subject PRIVATE -pedantic -Wconversion -Wshadow -Wcast-qual)
target_link_libraries(marking_subject PRIVATE Vulkan::Vulkan)
set_target_properties(marking_subject PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF POSITION_INDEPENDENT_CODE OFF)

vkscope_test(launch_test
  SOURCES environment_test.cpp outcome_test.cpp output_test.cpp stacks_test.cpp
  LINK replay_launch replay_model
  NEEDS launch_subject vkscope_compute vkscope_demo vkscope_layer)
target_compile_definitions(launch_test PRIVATE COMPUTE_PROGRAM="$<TARGET_FILE:vkscope_compute>")
