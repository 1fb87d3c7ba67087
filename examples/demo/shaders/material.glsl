// A mesh's material, weathered by the noise texture.
layout(set = 1, binding = 0) uniform Material {
  vec3 colour;
  float roughness;
  vec3 glow;
  float metallic;
  float weathering;
  float water;
} material;
layout(set = 1, binding = 1) uniform sampler2D noise;

Surface materialAt(vec3 position, vec3 normal, float shade) {
  vec3 facing = abs(normal);
  vec2 uv = facing.y > 0.7 ? position.xz : vec2(facing.x > facing.z ? position.z : position.x, 0.45 * position.y);
  vec3 grain = (texture(noise, 0.16 * uv).rgb - 0.5) * material.weathering;

  vec3 albedo = material.colour * shade * (1.0 + 1.5 * grain.r);
  float moss = smoothstep(0.02, 0.14, grain.g) * smoothstep(0.5, 0.9, normal.y);
  albedo = mix(albedo, vec3(0.07, 0.13, 0.03), 0.8 * moss);
  float wet = material.weathering * (1.0 - smoothstep(0.05, 0.35, position.y + 0.4 * grain.b));
  albedo *= 1.0 - 0.6 * wet;
  float roughness = clamp(material.roughness + 0.5 * grain.b + 0.4 * moss - 0.2 * wet, 0.1, 1.0);
  return Surface(position, normalize(normal + 0.3 * grain), albedo, material.glow * shade, roughness,
                 material.metallic);
}
