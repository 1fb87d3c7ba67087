#version 450
#extension GL_GOOGLE_include_directive : require

#include "material.glsl"

layout(push_constant) uniform Constants { uint draw; };
layout(location = 0) out vec4 colour;

void main() { colour = shade() + float(draw % 8) / 64; }
