if(TARGET vkscope_views)
  add_test(NAME views_test COMMAND ${VKSCOPE_ENVIRONMENT}/bin/node ${CMAKE_CURRENT_SOURCE_DIR}/views_test.mts)
  vkscope_isolate_test(views_test)
endif()
