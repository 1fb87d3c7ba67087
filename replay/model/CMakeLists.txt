vkscope_library(replay_model
  SOURCES access_table.cpp lookup.cpp model.cpp importer.cpp overview.cpp schedule.cpp setters.cpp tree.cpp tree_builder.cpp
  PUBLIC replay_state replay_trace)
