layout(set = 1, binding = 0) uniform sampler2D previous;
layout(set = 1, binding = 1) readonly buffer Lights { vec4 lights[]; };
layout(set = 2, binding = 0) uniform sampler2D material;

vec4 shade() {
  return (texelFetch(previous, ivec2(gl_FragCoord), 0) + texelFetch(material, ivec2(gl_FragCoord), 0) + lights[0]) / 3;
}
