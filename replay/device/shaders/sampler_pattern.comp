// Samples the test pattern in four ways, a panel for each z. See sampler_pattern.h.
#version 450

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer Pictures { uint pixels[]; };
#ifdef COMPARES
layout(binding = 1) uniform sampler2DShadow pattern;
#else
layout(binding = 1) uniform sampler2D pattern;
#endif

const float kTexels = 64;

vec4 sampleAt(vec2 place, vec2 alongX, vec2 alongY) {
#if defined(COMPARES)
  return vec4(vec3(textureGrad(pattern, vec3(place, 0.5), alongX, alongY)), 1);
#elif defined(IN_TEXELS)
  return textureLod(pattern, place * kTexels, 0);
#else
  return textureGrad(pattern, place, alongX, alongY);
#endif
}

// The horizon is just above the picture.
vec2 floorAt(vec2 screen) { return vec2(screen.x - 0.5, 1) / (screen.y + 0.04); }

void main() {
  const uvec3 at = gl_GlobalInvocationID;
  const uint side = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  const vec2 screen = (vec2(at.xy) + 0.5) / side;
  const vec2 right = vec2(1.0 / side, 0);
  const vec2 down = right.yx;
  vec4 colour;
  if (at.z == 0) {
    colour = sampleAt(3 * screen - 1, 3 * right, 3 * down);
  } else if (at.z == 1) {
    colour = sampleAt(0.5 + (screen - 0.5) / 4, right / 4, down / 4);
  } else if (at.z == 2) {
    const float span = exp2(8 * screen.x - 1) / kTexels;
    colour = sampleAt(screen, vec2(span, 0), vec2(0, span));
  } else {
    const vec2 place = floorAt(screen);
    colour = sampleAt(fract(place), floorAt(screen + right) - place, floorAt(screen + down) - place);
  }
  pixels[(at.z * side + at.y) * side + at.x] = packUnorm4x8(colour);
}
