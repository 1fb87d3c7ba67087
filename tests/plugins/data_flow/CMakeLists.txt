vkscope_test(data_flow_test SOURCES data_flow_test.cpp random_scenes_test.cpp reports_test.cpp
  LINK replay_model test_scenes)
