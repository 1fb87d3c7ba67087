file(GLOB sources CONFIGURE_DEPENDS *.cpp synchronisation/*.cpp)
vkscope_library(replay_model SOURCES ${sources} PUBLIC replay_state replay_trace)
