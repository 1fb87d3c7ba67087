# The README and docs/, held to the real program.
vkscope_pytest(docs_test .)
if(TEST docs_test)
  set_property(TEST docs_test APPEND PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()
