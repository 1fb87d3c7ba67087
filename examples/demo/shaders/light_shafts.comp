#version 450
#extension GL_GOOGLE_include_directive : require
// The light that mist scatters towards the eye, from the sun where it is not shadowed and from the crystal.
#include "frame.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 1, binding = 0) uniform sampler2D depths;
layout(set = 1, binding = 1) uniform sampler2DShadow shadowMap;
layout(set = 1, binding = 2, rgba16f) uniform writeonly image2D shafts;

const int kSteps = 12;
const float kReach = 44.0;

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  ivec2 size = imageSize(shafts);
  if (pixel.x >= size.x || pixel.y >= size.y) return;

  vec2 uv = (vec2(pixel) + 0.5) / vec2(size);
  vec3 ray = positionAt(uv, texelFetch(depths, 2 * pixel, 0).r) - frame.eye;
  vec3 direction = normalize(ray);
  float stride = min(length(ray), kReach) / float(kSteps);
  float start = dither(pixel);

  float sunlit = 0.0;
  float nearCrystal = 0.0;
  for (int i = 0; i < kSteps; ++i) {
    vec3 position = frame.eye + direction * stride * (float(i) + start);
    sunlit += stride * exp(-0.22 * position.y) * textureLod(shadowMap, shadowCoordinate(position), 0.0);
    vec3 offset = position - frame.lights[0].position;
    float falloff = 1.0 / (1.0 + 0.12 * dot(offset, offset));
    nearCrystal += stride * falloff * falloff;
  }
  float forwards = 0.1 + exp(-9.0 * (1.0 - dot(direction, frame.toSun)));
  vec3 light = vec3(0.0036, 0.0012, 0.0004) * forwards * sunlit + 0.00025 * frame.lights[0].colour * nearCrystal;
  imageStore(shafts, pixel, vec4(light, 1.0));
}
