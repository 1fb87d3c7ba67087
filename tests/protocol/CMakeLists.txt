vkscope_test(protocol_test SOURCES convert_test.cpp framing_test.cpp message_test.cpp LINK protocol rapidcheck Threads::Threads)

# When this fails, build the target protocol_reference.
add_test(NAME protocol_reference_is_current
         COMMAND ${CMAKE_COMMAND} -E compare_files ${PROJECT_SOURCE_DIR}/docs/methods.md
                 ${PROJECT_BINARY_DIR}/protocol/generated/protocol/methods.md)
