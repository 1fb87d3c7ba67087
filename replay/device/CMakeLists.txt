vkscope_library(replay_device SOURCES functions.cpp transfer.cpp PUBLIC replay_state)
