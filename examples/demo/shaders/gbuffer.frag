#version 450
#extension GL_GOOGLE_include_directive : require
#include "object.glsl"
#include "surface.glsl"
#include "material.glsl"

layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in float vertexShade;
layout(location = 0) out vec4 albedoAndMetallic;
layout(location = 1) out vec4 normalAndRoughness;
layout(location = 2) out vec4 glowAndWater;
layout(location = 3) out uint objectId;

void main() {
  Surface surface = materialAt(worldPosition, normalize(worldNormal), vertexShade);
  albedoAndMetallic = vec4(surface.albedo, surface.metallic);
  normalAndRoughness = vec4(surface.normal, surface.roughness);
  glowAndWater = vec4(surface.glow, material.water);
  objectId = object.id;
}
