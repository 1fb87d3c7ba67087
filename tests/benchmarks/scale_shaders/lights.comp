#version 450

layout(set = 0, binding = 0) buffer Lights { vec4 lights[]; };

void main() { lights[0] = fract(lights[0] + 0.1); }
