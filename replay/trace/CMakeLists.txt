vkscope_library(replay_trace
  SOURCES hash.cpp reader.cpp writer.cpp
  PUBLIC replay_api
  PRIVATE ${VKSCOPE_ZSTD})
target_include_directories(replay_trace SYSTEM PRIVATE ${VKSCOPE_ZSTD_INCLUDE} ${VKSCOPE_XXHASH_INCLUDE})
