vkscope_library(replay_spirv SOURCES address_probe.cpp module.cpp pointers.cpp reflection.cpp PUBLIC replay_base)
target_include_directories(replay_spirv SYSTEM PUBLIC ${VKSCOPE_SPIRV_INCLUDE})
