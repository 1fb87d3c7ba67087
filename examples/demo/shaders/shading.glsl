// The colour of the air, and how the sun, the sky and the point lights fall on a surface.
const vec3 kSunlight = vec3(16.0, 6.0, 1.8);

vec3 skyGradient(vec3 direction) {
  float height = max(direction.y, 0.0);
  float sunward = max(dot(direction, frame.toSun), 0.0);
  float wide = sunward * sunward * sunward;
  vec3 horizon = mix(vec3(0.36, 0.17, 0.26), vec3(1.25, 0.36, 0.1), wide);
  vec3 middle = mix(vec3(0.04, 0.08, 0.2), vec3(0.2, 0.11, 0.2), wide * wide);
  vec3 colour = mix(vec3(0.004, 0.025, 0.08), middle, exp(-14.0 * height * height));
  colour = mix(colour, horizon, exp(-11.0 * height));
  float away = 1.0 - sunward;
  return colour + vec3(1.0, 0.45, 0.13) * (0.35 * exp(-50.0 * away) + 1.6 * exp(-500.0 * away));
}

vec3 throughHaze(vec3 colour, vec3 direction, float distance) {
  return mix(skyGradient(vec3(direction.x, 0.04, direction.z)), colour, exp(-0.0022 * max(distance - 24.0, 0.0)));
}

// The share of a light that leaves towards the eye: Lambert, and GGX with Kelemen's visibility.
vec3 reflectance(Surface surface, vec3 toEye, vec3 toLight) {
  vec3 halfway = normalize(toEye + toLight);
  float alpha = surface.roughness * surface.roughness;
  float aligned = max(dot(surface.normal, halfway), 0.0);
  float spread = aligned * aligned * (alpha * alpha - 1.0) + 1.0;
  float grazing = max(dot(toLight, halfway), 0.25);
  float highlight = alpha * alpha / (4.0 * kPi * spread * spread * grazing * grazing);
  vec3 specular = mix(vec3(0.04), surface.albedo, surface.metallic) * min(highlight, 40.0);
  vec3 diffuse = surface.albedo * (1.0 - 0.8 * surface.metallic) / kPi;
  return (diffuse + specular) * max(dot(surface.normal, toLight), 0.0);
}

vec3 pointLight(Surface surface, vec3 toEye, int index) {
  vec3 offset = frame.lights[index].position - surface.position;
  float squared = dot(offset, offset) + 0.01;
  vec3 arriving = frame.lights[index].colour / (squared + 0.6);
  return arriving * reflectance(surface, toEye, offset * inversesqrt(squared));
}

vec3 shade(Surface surface, vec3 toEye, float sunlit, float openness) {
  vec3 ambient = mix(vec3(0.05, 0.035, 0.05), vec3(0.09, 0.14, 0.32), 0.5 + 0.5 * surface.normal.y);
  ambient += vec3(0.75, 0.24, 0.07) * smoothstep(-0.1, 1.0, dot(surface.normal, vec3(-0.9, 0.1, -0.4)));
  float edge = pow(1.0 - clamp(dot(surface.normal, toEye), 0.0, 0.999), 5.0) * (1.0 - surface.roughness);
  vec3 mirrored = skyGradient(reflect(-toEye, surface.normal));
  vec3 sheen = mirrored * mix(vec3(0.03 + 0.6 * edge), surface.albedo, surface.metallic);

  vec3 colour = (ambient * surface.albedo + sheen) * openness + surface.glow;
  colour += kSunlight * sunlit * reflectance(surface, toEye, frame.toSun);
  for (int i = 0; i < kLights; ++i) colour += pointLight(surface, toEye, i) * openness;
  return colour;
}
