file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vkscope_test(shaders_test SOURCES ${sources} LINK replay_base replay_image test_scenes)
set_source_files_properties(edit_test.cpp PROPERTIES COMPILE_DEFINITIONS GLSLANG="${VKSCOPE_GLSLANG}")
