file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
vkscope_test(insights_test SOURCES ${sources} LINK backend_host plugin_insights test_scenes)
