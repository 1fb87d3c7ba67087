file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vkscope_test(shaders_test SOURCES ${sources} LINK replay_base test_scenes)
