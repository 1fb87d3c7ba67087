// A point to be lit, as the G-buffer holds it.
struct Surface {
  vec3 position;
  vec3 normal;
  vec3 albedo;
  vec3 glow;
  float roughness;
  float metallic;
};
