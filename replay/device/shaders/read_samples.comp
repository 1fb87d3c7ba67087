#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_samplerless_texture_functions : require
// Copies one sample of each texel to the buffer.
#include "samples.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer Words { uint words[]; };

#ifdef INTEGER
layout(binding = 1) uniform utexture2DMS source;
uvec4 bitsOf(uvec4 value) { return value; }
#else
layout(binding = 1) uniform texture2DMS source;
uvec4 bitsOf(vec4 value) {
  if (packing == kUnorm8) return uvec4(packUnorm4x8(value));
  if (packing == kUnorm16) return uvec4(packUnorm2x16(value.xy), packUnorm2x16(value.zw), 0, 0);
  return floatBitsToUint(value);
}
#endif

void main() {
  const uvec2 texel = gl_GlobalInvocationID.xy + uvec2(0, top);
  if (texel.x >= width || texel.y >= top + rows) return;
  const uvec4 bits = bitsOf(texelFetch(source, ivec2(texel), int(sampleIndex)));
  for (uint i = 0; i < 4; ++i)
    if (i < wordsEach) words[firstWordOf(texel) + i] = bits[i];
}
