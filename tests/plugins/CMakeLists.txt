vkscope_test(plugins_test
  SOURCES attachments_test.cpp dependency_view_test.cpp memory_test.cpp navigator_test.cpp
          profiling_test.cpp replay_test.cpp summary_test.cpp
  LINK backend_host plugin_dependencies plugin_replay test_examples test_scenes PNG::PNG)
vkscope_test(compare_test SOURCES compare_test.cpp LINK plugin_compare rapidcheck test_examples test_scenes PNG::PNG)
