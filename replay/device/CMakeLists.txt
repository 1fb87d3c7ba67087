# Each shader becomes a header with one array, so that the layer reads no files.
function(vkscope_embed_shader name source)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/shaders/${name}.h)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${VKSCOPE_GLSLANG} --quiet -V ${ARGN} --vn ${name} -o ${header} ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${source}
    DEPENDS shaders/${source} shaders/samples.glsl
    VERBATIM)
  set(shaders ${shaders} ${header} PARENT_SCOPE)
endfunction()

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/shaders)
vkscope_embed_shader(kSamplePattern sampler_pattern.comp)
vkscope_embed_shader(kSamplePatternDepth sampler_pattern.comp -DCOMPARES)
vkscope_embed_shader(kSamplePatternInTexels sampler_pattern.comp -DIN_TEXELS)
vkscope_embed_shader(kReadFloats read_samples.comp)
vkscope_embed_shader(kReadIntegers read_samples.comp -DINTEGER)
vkscope_embed_shader(kDecodeFloats decode_texels.comp)
vkscope_embed_shader(kDecodeUnsigned decode_texels.comp -DUNSIGNED)
vkscope_embed_shader(kDecodeSigned decode_texels.comp -DSIGNED)
vkscope_embed_shader(kCoverTarget cover_target.vert)
vkscope_embed_shader(kWriteFloats write_samples.frag)
vkscope_embed_shader(kWriteIntegers write_samples.frag -DINTEGER)
vkscope_embed_shader(kWriteDepth write_samples.frag -DDEPTH)
vkscope_embed_shader(kWriteStencil write_samples.frag -DSTENCIL)

vkscope_library(replay_device
  SOURCES functions.cpp own_buffer.cpp own_image.cpp sample_carrier.cpp sample_pipeline.cpp texel_decoder.cpp
          sampler_pattern.cpp transfer.cpp ${shaders}
  PUBLIC replay_state)
target_include_directories(replay_device SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
