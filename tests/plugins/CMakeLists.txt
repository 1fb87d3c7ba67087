vkscope_test(plugins_test
  SOURCES attachments_test.cpp navigator_test.cpp replay_test.cpp summary_test.cpp
  LINK backend_host plugin_replay test_examples test_scenes PNG::PNG)
