find_program(VKSCOPE_SPIRV_VAL spirv-val REQUIRED)
vkscope_test(shader_cost_test SOURCES shader_cost_test.cpp LINK test_scenes plugin_sdk)
target_compile_definitions(shader_cost_test PRIVATE GLSLANG="${VKSCOPE_GLSLANG}" SPIRV_VAL="${VKSCOPE_SPIRV_VAL}")
