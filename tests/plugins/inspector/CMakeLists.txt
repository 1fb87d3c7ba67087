file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vkscope_test(inspector_test SOURCES ${sources} LINK backend_host plugin_inspector test_examples test_scenes PNG::PNG)
