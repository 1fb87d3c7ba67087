vkscope_library(replay_image
  SOURCES likeness.cpp npy.cpp picture.cpp texels.cpp values.cpp ycbcr.cpp
  PUBLIC replay_base Vulkan::Headers
  PRIVATE replay_api PNG::PNG)
# Apart, so that the worker need not load OpenEXR.
vkscope_library(replay_exr SOURCES exr.cpp PUBLIC replay_api replay_image PRIVATE OpenEXR::OpenEXR)
