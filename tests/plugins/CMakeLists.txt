vkscope_test(plugins_test
  SOURCES navigator_test.cpp replay_test.cpp summary_test.cpp
  LINK plugin_replay test_examples test_scenes PNG::PNG)
