vkscope_library(replay_launch
  SOURCES destination.cpp environment.cpp launch.cpp progress.cpp signals.cpp symbols.cpp verdict.cpp
  PUBLIC replay_base replay_settings
  PRIVATE replay_model ${VKSCOPE_LIBDW})
target_include_directories(replay_launch SYSTEM PRIVATE ${VKSCOPE_LIBDW_INCLUDE})
