#version 450

layout(set = 0, binding = 0) uniform Object { vec4 place; };
layout(location = 0) in vec4 corner;

void main() { gl_Position = vec4(place.xy + corner.xy / 16, 0, 1); }
