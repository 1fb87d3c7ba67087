#version 450
#extension GL_GOOGLE_include_directive : require
// Lights the G-buffer, and fills in the water and the sky.
#include "frame.glsl"
#include "surface.glsl"
#include "shading.glsl"
#include "sky.glsl"

layout(set = 1, binding = 0) uniform sampler2D albedos;
layout(set = 1, binding = 1) uniform sampler2D normals;
layout(set = 1, binding = 2) uniform sampler2D glows;
layout(set = 1, binding = 3) uniform sampler2D depths;
layout(set = 1, binding = 4) uniform sampler2DShadow shadowMap;
layout(set = 1, binding = 5) uniform sampler2D occlusion;
layout(set = 1, binding = 6) uniform sampler2D shafts;
layout(set = 1, binding = 7) uniform sampler2D reflection;
layout(set = 1, binding = 8) uniform sampler2D noise;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 hdr;

// The mean of 4x4 texels, from four bilinear samples.
vec3 withoutDither(sampler2D image) {
  vec2 texel = 1.0 / vec2(textureSize(image, 0));
  vec3 sum = textureLod(image, uv - texel, 0.0).rgb + textureLod(image, uv + texel, 0.0).rgb;
  texel.x = -texel.x;
  return 0.25 * (sum + textureLod(image, uv - texel, 0.0).rgb + textureLod(image, uv + texel, 0.0).rgb);
}

float sunlightAt(vec3 position) {
  vec3 coordinate = shadowCoordinate(position);
  vec3 texel = vec3(0.6 / vec2(textureSize(shadowMap, 0)), 0.0);
  return 0.5 * (textureLod(shadowMap, coordinate - texel, 0.0) + textureLod(shadowMap, coordinate + texel, 0.0));
}

// The water's slope, which calms with distance so that it does not shimmer.
vec2 ripples(vec2 position, float distance) {
  vec2 swell = textureLod(noise, position * vec2(0.022, 0.075) + 0.006 * frame.seconds, 0.0).ba - 0.5;
  vec2 chop = textureLod(noise, position * vec2(0.05, 0.16) - 0.011 * frame.seconds, 0.0).ga - 0.5;
  return (0.05 * swell + 0.03 * chop) / (1.0 + 0.012 * distance);
}

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float depth = texelFetch(depths, pixel, 0).r;
  vec4 glow = texelFetch(glows, pixel, 0);
  vec3 position = positionAt(uv, depth);
  vec3 direction = normalize(position - frame.eye);
  float distance = length(position - frame.eye);

  vec3 colour;
  if (depth == 0.0) {
    colour = sky(vec3(direction.x, abs(direction.y), direction.z), noise);
  } else if (glow.a > 0.5) {
    vec2 slope = ripples(position.xz, distance);
    vec3 normal = normalize(vec3(slope.x, 1.0, slope.y));
    vec3 bounced = reflect(direction, normal);
    vec4 mirrored = textureLod(reflection, uv + slope * vec2(0.22, 0.7), 0.0);
    vec3 seen = mirrored.rgb + (1.0 - mirrored.a) * sky(vec3(bounced.x, abs(bounced.y), bounced.z), noise);
    float fresnel = 0.18 + 0.75 * pow(1.0 - clamp(-dot(direction, normal), 0.0, 0.999), 4.0);
    colour = mix(texelFetch(albedos, pixel, 0).rgb, seen, fresnel);
  } else {
    vec4 albedo = texelFetch(albedos, pixel, 0);
    vec4 normal = texelFetch(normals, pixel, 0);
    Surface surface = Surface(position, normal.xyz, albedo.rgb, glow.rgb, normal.a, albedo.a);
    float sunlit = sunlightAt(position + 0.06 * surface.normal);
    colour = shade(surface, -direction, sunlit, withoutDither(occlusion).r);
    colour = throughHaze(colour, direction, distance);
  }
  hdr = vec4(colour + withoutDither(shafts), 1.0);
}
