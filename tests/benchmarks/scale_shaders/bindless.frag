#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_GOOGLE_include_directive : require

#include "material.glsl"

layout(set = 3, binding = 0) uniform sampler2D decals[];
layout(push_constant) uniform Constants { uint decal; };
layout(location = 0) out vec4 colour;

void main() { colour = (shade() + texelFetch(decals[decal], ivec2(gl_FragCoord) % 4, 0)) / 2; }
