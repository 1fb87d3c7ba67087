#version 450
#extension GL_GOOGLE_include_directive : require
// Two triangles for each ember, facing the camera and stretched along its path.
#include "frame.glsl"
#include "ember.glsl"

layout(set = 1, binding = 0) readonly buffer Embers { Ember embers[]; };
layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 colour;

void main() {
  uint index = uint(gl_VertexIndex) / 6;
  Ember ember = embers[index];
  int vertex = gl_VertexIndex % 6;
  corner = vec2(vertex % 2 == 0 ? -1.0 : 1.0, vertex >= 2 && vertex <= 4 ? 1.0 : -1.0);

  float life = clamp(ember.age / ember.lifetime, 0.0, 1.0);
  float brightness = 0.22 + 7.0 * pow(random(index, 9) * 0.99 + 0.01, 8.0);
  float twinkle = 0.7 + 0.3 * sin(11.0 * ember.age + float(index));
  vec3 hue = mix(vec3(0.03, 0.45, 0.9), vec3(3.0, 1.1, 0.16), smoothstep(3.5, 6.0, ember.age));
  colour = hue * brightness * twinkle * smoothstep(0.0, 0.04, life) * (1.0 - life * life);

  vec2 motion = vec2(dot(ember.velocity, frame.right), dot(ember.velocity, frame.up)) + 1e-4;
  vec2 along = normalize(motion);
  vec2 offset = corner.x * (0.035 * along + 0.014 * motion) + corner.y * 0.035 * vec2(-along.y, along.x);
  vec3 position = ember.position + frame.right * offset.x + frame.up * offset.y;
  gl_Position = frame.viewProjection[kCameraView] * vec4(position, 1.0);
}
