find_program(VKSCOPE_SPIRV_VAL spirv-val)
find_program(VKSCOPE_SPIRV_AS spirv-as)
vkscope_test(probes_test SOURCES probes_test.cpp LINK test_scenes plugin_sdk)
target_compile_definitions(probes_test PRIVATE GLSLANG="${VKSCOPE_GLSLANG}" SPIRV_VAL="${VKSCOPE_SPIRV_VAL}"
                                               SPIRV_AS="${VKSCOPE_SPIRV_AS}")
