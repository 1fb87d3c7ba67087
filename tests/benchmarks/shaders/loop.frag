#version 450

layout(push_constant) uniform Constants { uint turns; };
layout(location = 0) out vec4 colour;

void main() {
  // Each turn needs the last one's result, so a compiler can neither skip nor merge them.
  float value = gl_FragCoord.x + gl_FragCoord.y;
  for (uint turn = 0; turn < turns; ++turn) value = sin(value) + 1.5;
  colour = vec4(value / 256);
}
