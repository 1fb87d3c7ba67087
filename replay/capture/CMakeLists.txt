vkscope_library(replay_settings SOURCES settings.cpp PUBLIC replay_base)
