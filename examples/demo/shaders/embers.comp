#version 450
#extension GL_GOOGLE_include_directive : require
// Moves each ember one step. An invocation touches only its own ember, so the order of invocations does not matter.
#include "ember.glsl"

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Embers { Ember embers[]; };
layout(push_constant) uniform Step { float seconds; };

// They leave the altar in three streams.
Ember born(uint index) {
  float angle = 2.094 * float(index % 3) + 0.5 * random(index, 1) * random(index, 2);
  vec3 outwards = vec3(sin(angle), 0.0, cos(angle));
  return Ember(vec3(0.0, 2.3, 0.0) + outwards * (0.9 + 0.3 * random(index, 3)), 0.0, vec3(0.0),
               4.0 + 6.0 * random(index, 4));
}

Ember moved(Ember ember, uint index) {
  float radius = length(ember.position.xz);
  vec3 outwards = vec3(ember.position.x, 0.0, ember.position.z) / radius;
  vec3 around = vec3(outwards.z, 0.0, -outwards.x);
  vec3 stray = vec3(random(index, 5), random(index, 6), random(index, 7)) - 0.5;
  vec3 wind = (2.6 + 0.4 * ember.age) * around + (0.12 + 0.11 * ember.age - 0.85 / radius) * outwards + vec3(0.0, 1.35 - 0.07 * ember.age, 0.0);
  wind += stray * dot(stray, stray) * 0.22 * ember.age;
  ember.velocity = mix(ember.velocity, wind, 4.0 * seconds);
  ember.position += ember.velocity * seconds;
  ember.age += seconds;
  return ember;
}

void main() {
  uint index = gl_GlobalInvocationID.x;
  Ember ember = embers[index];
  bool first = ember.lifetime == 0.0;
  if (ember.age >= ember.lifetime) ember = born(index);

  // The first frame starts each ember part of the way through its life, so the streams are already flowing.
  int steps = first ? 1 + int(random(index, 8) * ember.lifetime / seconds) : 1;
  for (int i = 0; i < steps; ++i) ember = moved(ember, index);
  embers[index] = ember;
}
