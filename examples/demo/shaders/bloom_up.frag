#version 450
// Doubles an image through a tent filter. Blending adds it to the level above.
layout(set = 0, binding = 0) uniform sampler2D smaller;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 larger;

void main() {
  vec2 texel = 0.75 / vec2(textureSize(smaller, 0));
  vec2 flipped = vec2(texel.x, -texel.y);
  vec3 sum = texture(smaller, uv - texel).rgb + texture(smaller, uv + texel).rgb;
  sum += texture(smaller, uv - flipped).rgb + texture(smaller, uv + flipped).rgb;
  larger = vec4(0.25 * sum, 0.0);
}
