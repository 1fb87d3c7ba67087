#version 450
// The mean logarithm of luminance in each cell of a grid over the picture.
layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0) uniform sampler2D hdr;
layout(set = 0, binding = 1) writeonly buffer Grid { float logLuminance[]; };

void main() {
  uvec2 cell = gl_GlobalInvocationID.xy;
  uvec2 cells = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
  float sum = 0.0;
  for (int i = 0; i < 16; ++i) {
    vec2 uv = (vec2(cell) + (vec2(i % 4, i / 4) + 0.5) / 4.0) / vec2(cells);
    sum += log2(dot(textureLod(hdr, uv, 0.0).rgb, vec3(0.2126, 0.7152, 0.0722)) + 1e-4);
  }
  logLuminance[cell.y * cells.x + cell.x] = sum / 16.0;
}
