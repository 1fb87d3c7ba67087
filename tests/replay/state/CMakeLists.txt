vkscope_test(state_test SOURCES pipeline_parts_test.cpp ranges_test.cpp LINK replay_state rapidcheck)
