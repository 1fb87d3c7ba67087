vkscope_library(replay_image
  SOURCES likeness.cpp npy.cpp picture.cpp texels.cpp
  PUBLIC replay_base Vulkan::Headers
  PRIVATE replay_api PNG::PNG)
