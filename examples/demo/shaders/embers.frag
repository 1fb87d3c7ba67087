#version 450
layout(location = 0) in vec2 corner;
layout(location = 1) in vec3 colour;
layout(location = 0) out vec4 light;

void main() {
  float falloff = max(1.0 - dot(corner, corner), 0.0);
  light = vec4(colour * falloff * falloff, 0.0);
}
