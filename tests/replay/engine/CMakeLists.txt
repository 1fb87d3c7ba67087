file(GLOB sources CONFIGURE_DEPENDS *.cpp ../model/*.cpp)
vkscope_test(replay_test SOURCES ${sources} LINK test_scenes replay_model)
