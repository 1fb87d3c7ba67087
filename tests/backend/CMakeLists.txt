vkscope_library(test_served SOURCES served.cpp PUBLIC protocol replay_base)
add_dependencies(test_served vkscope)

vkscope_library(test_examples SOURCES examples.cpp PUBLIC test_served test_support)
add_dependencies(test_examples vkscope_compute)

vkscope_test(backend_test
  SOURCES host_test.cpp long_work_test.cpp serve_test.cpp terminal_test.cpp
  LINK backend_cli plugin_replay test_examples)
vkscope_pytest(backend_cli_test .)

vkscope_subject(vkscope_named_passes named_passes.cpp)
