#version 450
layout(push_constant) uniform Object { float left; } object;
layout(location = 0) in float shade;
layout(location = 0) out float tone;
layout(location = 1) out float vertexShade;

const vec2 corners[3] = {{0, -0.5}, {0, 0.5}, {0.5, -0.5}};

void main() {
  tone = 0.75;
  vertexShade = shade;
  gl_Position = vec4(corners[gl_VertexIndex % 3] + vec2(object.left, 0), 0, 1);
}
