vkscope_test(state_test SOURCES ranges_test.cpp LINK replay_state rapidcheck)
