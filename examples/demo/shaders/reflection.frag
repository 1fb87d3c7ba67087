#version 450
#extension GL_GOOGLE_include_directive : require
// The scene as seen from under the lake. Alpha stays 0 where the sky shows.
#include "frame.glsl"
#include "surface.glsl"
#include "material.glsl"
#include "shading.glsl"

layout(set = 2, binding = 0) uniform sampler2DShadow shadowMap;
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in float vertexShade;
layout(location = 0) out vec4 reflection;

void main() {
  Surface surface = materialAt(worldPosition, normalize(worldNormal), vertexShade);
  if (worldPosition.y < 0.0) discard;

  vec3 ray = worldPosition - frame.eye * vec3(1.0, -1.0, 1.0);
  vec3 direction = normalize(ray);
  float sunlit = textureLod(shadowMap, shadowCoordinate(worldPosition + 0.06 * surface.normal), 0.0);
  reflection = vec4(throughHaze(shade(surface, -direction, sunlit, 0.85), direction, length(ray)), 1.0);
}
