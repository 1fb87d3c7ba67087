vkscope_test(proofs_test SOURCES edits_test.cpp outputs_test.cpp LINK test_scenes replay_engine)
