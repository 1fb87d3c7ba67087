#version 450
#extension GL_GOOGLE_include_directive : require
// A soft halo around every fourth ember, which swells and then fades. It has a bug, which docs/tutorial.md finds.
#include "frame.glsl"
#include "ember.glsl"

layout(set = 1, binding = 0) readonly buffer Embers { Ember embers[]; };
layout(location = 0) out vec2 corner;
layout(location = 1) out vec3 colour;

void main() {
  Ember ember = embers[4 * gl_InstanceIndex];
  corner = vec2(gl_VertexIndex % 2 == 0 ? -1.0 : 1.0, gl_VertexIndex >= 2 && gl_VertexIndex <= 4 ? 1.0 : -1.0);

  float life = ember.age / ember.lifetime;
  float fade = sqrt(1.0 - life);
  colour = vec3(0.5, 0.2, 0.05) * life * fade;

  vec3 position = ember.position + 0.3 * (frame.right * corner.x + frame.up * corner.y);
  gl_Position = frame.viewProjection[kCameraView] * vec4(position, 1.0);
}
