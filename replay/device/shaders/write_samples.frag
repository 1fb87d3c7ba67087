#version 450
#extension GL_GOOGLE_include_directive : require
// Gives one sample of each texel its value from the buffer.
#include "samples.glsl"

layout(binding = 0) readonly buffer Words { uint words[]; };

#if defined(INTEGER)
layout(location = 0) out uvec4 color;
#elif !defined(DEPTH) && !defined(STENCIL)
layout(location = 0) out vec4 color;
#endif

void main() {
  // Helper invocations run outside the band, and their loads are real.
  const uvec2 texel = clamp(uvec2(gl_FragCoord.xy), uvec2(0, top), uvec2(width, top + rows) - 1);
  uvec4 bits;
  for (uint i = 0; i < 4; ++i) bits[i] = words[firstWordOf(texel) + min(i, wordsEach - 1)];
  gl_SampleMask[0] = 1 << sampleIndex;
#if defined(INTEGER)
  color = bits;
#elif defined(DEPTH)
  gl_FragDepth = uintBitsToFloat(bits.x);
#elif defined(STENCIL)
  // A shader cannot give a stencil value without an extension, so each draw sets one bit where the value has it.
  if ((bits.x & stencilBit) != stencilBit) discard;
#else
  color = packing == kUnorm8    ? unpackUnorm4x8(bits.x)
          : packing == kUnorm16 ? vec4(unpackUnorm2x16(bits.x), unpackUnorm2x16(bits.y))
                                : uintBitsToFloat(bits);
#endif
}
