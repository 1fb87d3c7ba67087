vkscope_library(replay_state
  SOURCES bindings.cpp descriptor_set.cpp effects.cpp images.cpp objects.cpp render_pass.cpp shaders.cpp
          submit.cpp transfer_usage.cpp transfers.cpp
  PUBLIC replay_api replay_spirv)
