vkscope_test(measuring_test SOURCES measuring_test.cpp LINK test_scenes replay_engine)
