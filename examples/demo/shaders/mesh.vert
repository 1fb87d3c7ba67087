#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "object.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in float shade;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out float vertexShade;

void main() {
  vec4 world = object.transform * vec4(position, 1.0);
  worldPosition = world.xyz;
  worldNormal = mat3(object.transform) * normal;
  vertexShade = shade;
  gl_Position = frame.viewProjection[object.view] * world;
}
