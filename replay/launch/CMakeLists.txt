vkscope_library(replay_launch
  SOURCES destination.cpp environment.cpp launch.cpp progress.cpp signals.cpp verdict.cpp
  PUBLIC replay_base replay_settings
  PRIVATE replay_model)
