file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vkscope_library(replay_spirv SOURCES ${sources} PUBLIC replay_base)
target_include_directories(replay_spirv SYSTEM PUBLIC ${VKSCOPE_SPIRV_INCLUDE})
