vkscope_library(replay_spirv SOURCES reflection.cpp PUBLIC replay_base)
target_include_directories(replay_spirv SYSTEM PRIVATE ${VKSCOPE_SPIRV_INCLUDE})
