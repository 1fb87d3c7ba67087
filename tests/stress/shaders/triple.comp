#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Numbers {
  uint given[4];
  uint tripled[4];
};
layout(push_constant) uniform Constants { uint added; };

void main() { tripled[gl_LocalInvocationIndex] = given[gl_LocalInvocationIndex] * 3 + added; }
