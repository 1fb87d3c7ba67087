vkscope_test(replay_test
  SOURCES compute_test.cpp honesty_test.cpp passes_test.cpp seeking_test.cpp stopping_test.cpp transfers_test.cpp verification_test.cpp
          ../model/summary_test.cpp ../model/tree_test.cpp
  LINK test_scenes)
