#version 450
#extension GL_EXT_samplerless_texture_functions : require
// Gives four words for each texel of an area, or four floats for each square of texels.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer Words { uvec4 words[]; };

// As Constants, in texel_decoder.cpp.
layout(push_constant) uniform Area {
  uvec2 origin;
  uvec2 size;
  uint side;
  uint isDepth24;
};

#if defined(UNSIGNED)
layout(binding = 1) uniform utexture2D source;
vec4 valueAt(uvec2 texel) {
  const uvec4 value = texelFetch(source, ivec2(origin + texel), 0);
  if (isDepth24 == 0) return vec4(value);
  const uint depth = value.x & 0xffffff;
  return vec4(depth == 0xffffff ? 1.0 : float(depth) / 16777215.0);
}
uvec4 bitsAt(uvec2 texel) {
  return isDepth24 != 0 ? floatBitsToUint(valueAt(texel)) : texelFetch(source, ivec2(origin + texel), 0);
}
#elif defined(SIGNED)
layout(binding = 1) uniform itexture2D source;
uvec4 bitsAt(uvec2 texel) { return uvec4(texelFetch(source, ivec2(origin + texel), 0)); }
vec4 valueAt(uvec2 texel) { return vec4(ivec4(bitsAt(texel))); }
#else
layout(binding = 1) uniform texture2D source;
vec4 valueAt(uvec2 texel) { return texelFetch(source, ivec2(origin + texel), 0); }
uvec4 bitsAt(uvec2 texel) { return floatBitsToUint(valueAt(texel)); }
#endif

const uvec4 kInfinity = uvec4(0x7f800000);

// A driver may assume that arithmetic meets no NaN, so they are found by their bits. Any NaN outranks an infinity.
uvec4 meanOf(uvec2 first, uvec2 end) {
  const float share = 1.0 / float((end.x - first.x) * (end.y - first.y));
  vec4 mean = vec4(0);
  uvec4 largest = uvec4(0);
  for (uint y = first.y; y < end.y; ++y) {
    for (uint x = first.x; x < end.x; ++x) {
      const vec4 value = valueAt(uvec2(x, y));
      const uvec4 bits = floatBitsToUint(value);
      largest = max(largest, bits << 1 | bits >> 31);
      mean += value * share;
    }
  }
  return mix(floatBitsToUint(mean), largest >> 1 | largest << 31, greaterThanEqual(largest >> 1, kInfinity));
}

void main() {
  const uvec2 cell = gl_GlobalInvocationID.xy;
  const uvec2 cells = (size + side - 1) / side;
  if (any(greaterThanEqual(cell, cells))) return;
  words[cell.y * cells.x + cell.x] = side == 1 ? bitsAt(cell) : meanOf(cell * side, min((cell + 1) * side, size));
}
