vkscope_pytest(compatibility_test .)

if(VKSCOPE_ENVIRONMENT)
  add_custom_target(public_surface
    COMMAND ${CMAKE_COMMAND} -E env VKSCOPE_BUILD=${PROJECT_BINARY_DIR} VK_DRIVER_FILES=${VKSCOPE_TEST_DRIVER}
            ${VKSCOPE_ENVIRONMENT}/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/snapshot.py
    COMMENT "Adding to tests/compatibility/surface.txt"
    VERBATIM)
  add_dependencies(public_surface vkscope launch_subject)
endif()
