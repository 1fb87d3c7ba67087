add_custom_command(
  OUTPUT bindings.spv
  COMMAND ${VKSCOPE_GLSLANG} --quiet -V ${CMAKE_CURRENT_SOURCE_DIR}/bindings.comp -o bindings.spv
  DEPENDS bindings.comp
  VERBATIM)
vkscope_test(spirv_test SOURCES reflection_test.cpp ${CMAKE_CURRENT_BINARY_DIR}/bindings.spv LINK replay_spirv)
target_compile_definitions(spirv_test PRIVATE BINDINGS_SPV="${CMAKE_CURRENT_BINARY_DIR}/bindings.spv")
