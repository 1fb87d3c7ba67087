#version 450
layout(binding = 0) uniform Material { vec4 tint; float brightness; } material;
layout(location = 0) out vec4 colour;

void main() {
  vec3 lit = material.tint.rgb * material.brightness;
  colour = vec4(lit, 1);
}
