#version 450
// Adds the bloom, and maps HDR colour to sRGB. Alpha carries brightness for anti-aliasing.
layout(set = 0, binding = 0) uniform sampler2D hdr;
layout(set = 0, binding = 1) uniform sampler2D bloom;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 display;

const float kExposure = 0.9;
const float kBloomLevels = 5.0;

// Narkowicz's fit to the ACES curve.
vec3 filmic(vec3 x) {
  return clamp(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 1e-6, 1.0);
}

vec3 toSrgb(vec3 linear) {
  return mix(12.92 * linear, 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, linear));
}

void main() {
  vec3 colour = mix(texelFetch(hdr, ivec2(gl_FragCoord.xy), 0).rgb, texture(bloom, uv).rgb / kBloomLevels, 0.17);
  float vignette = 1.0 - 0.9 * dot(uv - 0.5, uv - 0.5);
  vec3 encoded = toSrgb(filmic(colour * kExposure * vignette));
  display = vec4(encoded, dot(encoded, vec3(0.299, 0.587, 0.114)));
}
