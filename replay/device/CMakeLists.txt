vkscope_library(replay_device SOURCES functions.cpp own_buffer.cpp transfer.cpp PUBLIC replay_state)
