#version 450
// Blurs along edges, and never across them.
layout(set = 0, binding = 0) uniform sampler2D toneMapped;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 finalColour;

vec4 at(vec2 offset) {
  return textureLod(toneMapped, uv + offset / vec2(textureSize(toneMapped, 0)), 0.0);
}

void main() {
  vec4 centre = texelFetch(toneMapped, ivec2(gl_FragCoord.xy), 0);
  vec4 corners = vec4(at(vec2(-0.5, -0.5)).a, at(vec2(0.5, -0.5)).a, at(vec2(-0.5, 0.5)).a, at(vec2(0.5, 0.5)).a);
  vec2 gradient = vec2(dot(corners, vec4(-1.0, 1.0, -1.0, 1.0)), dot(corners, vec4(-1.0, -1.0, 1.0, 1.0)));

  vec3 colour = centre.rgb;
  if (length(gradient) > 0.05) {
    vec2 along = normalize(vec2(-gradient.y, gradient.x));
    vec4 near = 0.5 * (at(0.5 * along) + at(-0.5 * along));
    // An edge close to an axis has long steps, which need a longer blur.
    vec2 stretched = clamp(along / (8.0 * min(abs(along.x), abs(along.y)) + 1e-3), -2.0, 2.0) * 1.5;
    vec4 far = 0.5 * near + 0.25 * (at(stretched) + at(-stretched));
    float darkest = min(min(min(corners.x, corners.y), min(corners.z, corners.w)), centre.a);
    float brightest = max(max(max(corners.x, corners.y), max(corners.z, corners.w)), centre.a);
    colour = far.a < darkest || far.a > brightest ? near.rgb : far.rgb;
  }
  finalColour = vec4(colour, 1.0);
}
