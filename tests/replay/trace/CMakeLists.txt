vkscope_test(trace_test SOURCES trace_test.cpp LINK replay_trace)
