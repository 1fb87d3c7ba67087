#version 450
layout(push_constant) uniform Object { float left; float height; } object;

const vec2 corners[6] = {{-1, -1}, {-1, 1}, {1, -1}, {1, -1}, {-1, 1}, {1, 1}};

void main() {
  vec2 pixel = vec2(object.left + 8, 16) + corners[gl_VertexIndex] * vec2(8, object.height / 2);
  gl_Position = vec4(pixel / vec2(32, 16) - 1, 0, 1);
}
