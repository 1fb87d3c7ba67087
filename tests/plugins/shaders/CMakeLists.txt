file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vkscope_test(shaders_test SOURCES ${sources} LINK backend_host replay_base replay_image test_scenes ${VKSCOPE_SPIRV_TOOLS})
target_include_directories(shaders_test SYSTEM PRIVATE ${VKSCOPE_SPIRV_TOOLS_INCLUDE})
set_source_files_properties(edit_test.cpp PROPERTIES COMPILE_DEFINITIONS GLSLANG="${VKSCOPE_GLSLANG}")
