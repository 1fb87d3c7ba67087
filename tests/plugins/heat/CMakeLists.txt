vkscope_test(heat_test SOURCES heat_test.cpp LINK plugin_sdk test_scenes PNG::PNG)
