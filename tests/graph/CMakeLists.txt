vkscope_test(graph_test SOURCES algorithms_test.cpp LINK graph)
