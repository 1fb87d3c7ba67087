vkscope_library(replay_model
  SOURCES lookup.cpp model.cpp importer.cpp overview.cpp schedule.cpp tree.cpp tree_builder.cpp usage.cpp
  PUBLIC replay_state replay_trace)
