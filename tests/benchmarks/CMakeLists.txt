vkscope_subject(vkscope_large_buffer large_buffer.cpp)

vkscope_subject(vkscope_loops loops.cpp)
example_shaders(vkscope_loops shaders)

vkscope_subject(vkscope_large_texture large_texture.cpp)

vkscope_subject(vkscope_scale scale.cpp)
example_shaders(vkscope_scale scale_shaders)
