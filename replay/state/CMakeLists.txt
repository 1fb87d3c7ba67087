file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vkscope_library(replay_state SOURCES ${sources} PUBLIC replay_api replay_spirv)
