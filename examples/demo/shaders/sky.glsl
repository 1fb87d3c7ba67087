// The far scenery, which has no geometry: the sun, clouds and three ranges of mountains.
vec3 sky(vec3 direction, sampler2D noise) {
  vec3 colour = skyGradient(direction);
  float sunward = max(dot(direction, frame.toSun), 0.0);
  colour += vec3(22.0, 12.0, 4.5) * smoothstep(0.99976, 0.99982, sunward);

  vec2 overhead = direction.xz / (direction.y + 0.09) * vec2(0.085, 0.12) + vec2(0.31 + 0.002 * frame.seconds, 0.2);
  float density = textureLod(noise, overhead, 0.0).r;
  float towardsSun = textureLod(noise, overhead + 0.009 * frame.toSun.xz, 0.0).r;
  float lit = clamp(0.25 + 5.0 * (density - towardsSun), 0.0, 1.0);
  vec3 underside = mix(vec3(0.42, 0.15, 0.2), vec3(2.0, 0.66, 0.22), pow(sunward, 9.0));
  vec3 cloud = mix(0.45 * colour + vec3(0.015, 0.01, 0.03), underside, lit * exp(-1.8 * direction.y));
  colour = mix(colour, cloud, 0.9 * smoothstep(0.46, 0.62, density) * smoothstep(0.03, 0.16, direction.y));

  float bearing = atan(direction.x, -direction.z);
  vec3 haze = skyGradient(vec3(direction.x, 0.04, direction.z));
  for (int range = 0; range < 3; ++range) {
    float nearness = float(range);
    float ridge = textureLod(noise, vec2(bearing * (0.36 - 0.07 * nearness), 0.13 + 0.3 * nearness), 0.0).g;
    float height = (ridge - 0.2) * (0.24 - 0.075 * nearness);
    float mist = exp(-max(direction.y, 0.0) * (22.0 + 20.0 * nearness));
    vec3 rock = mix(vec3(0.035, 0.035, 0.09), haze, 0.34 - 0.13 * nearness + (0.4 - 0.1 * nearness) * mist);
    colour = mix(rock, colour, smoothstep(-0.001, 0.001, direction.y - height));
  }
  return colour;
}
