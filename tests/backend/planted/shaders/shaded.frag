#version 450
layout(location = 0) in float tone;
layout(location = 1) in float vertexShade;
layout(location = 0) out vec4 colour;

void main() {
  colour = vec4(vec3(tone * vertexShade), 1);
}
