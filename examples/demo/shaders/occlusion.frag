#version 450
#extension GL_GOOGLE_include_directive : require
// How open each point is to the sky, judged from the depths on a spiral around it.
#include "frame.glsl"

layout(set = 1, binding = 0) uniform sampler2D depths;
layout(set = 1, binding = 1) uniform sampler2D normals;
layout(location = 0) in vec2 uv;
layout(location = 0) out float openness;

const int kSamples = 10;
const float kRadius = 0.9;

vec3 positionOf(ivec2 pixel) {
  ivec2 size = textureSize(depths, 0);
  ivec2 inside = clamp(pixel, ivec2(0), size - 1);
  return positionAt((vec2(inside) + 0.5) / vec2(size), texelFetch(depths, inside, 0).r);
}

void main() {
  ivec2 pixel = 2 * ivec2(gl_FragCoord.xy);
  vec3 position = positionOf(pixel);
  vec3 normal = texelFetch(normals, pixel, 0).xyz;
  float reach = 0.5 * float(textureSize(depths, 0).y) * kRadius / (frame.tangentY * distance(position, frame.eye));
  float turn = dither(ivec2(gl_FragCoord.xy));

  float blocked = 0.0;
  for (int i = 0; i < kSamples; ++i) {
    float angle = 2.0 * kPi * turn + 2.4 * float(i);
    vec2 offset = vec2(cos(angle), sin(angle)) * reach * (float(i) + turn) / float(kSamples);
    vec3 towards = positionOf(pixel + ivec2(offset)) - position;
    float squared = dot(towards, towards) + 0.002;
    blocked += max(dot(normal, towards) * inversesqrt(squared) - 0.12, 0.0) / (1.0 + squared / (kRadius * kRadius));
  }
  openness = exp(-4.0 * blocked / float(kSamples));
}
