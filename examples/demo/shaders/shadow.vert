#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "object.glsl"

layout(location = 0) in vec3 position;

void main() {
  vec4 world = object.transform * vec4(position, 1.0);
  gl_Position = frame.viewProjection[object.view] * world;
}
