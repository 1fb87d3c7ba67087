vkscope_subject(vkscope_planted main.cpp)
example_shaders(vkscope_planted shaders)
