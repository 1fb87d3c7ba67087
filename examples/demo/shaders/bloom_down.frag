#version 450
// Halves an image, with a blur that keeps small highlights from flickering.
layout(set = 0, binding = 0) uniform sampler2D larger;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 smaller;

void main() {
  vec2 texel = 1.0 / vec2(textureSize(larger, 0));
  vec2 flipped = vec2(texel.x, -texel.y);
  vec3 sum = 2.0 * texture(larger, uv).rgb;
  sum += texture(larger, uv - texel).rgb + texture(larger, uv + texel).rgb;
  sum += texture(larger, uv - flipped).rgb + texture(larger, uv + flipped).rgb;
  smaller = vec4(sum / 6.0, 1.0);
}
