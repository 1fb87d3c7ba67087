#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Fog { uint rounds; } fog;
layout(binding = 0) writeonly buffer Density { float density[]; };

void main() {
  float sum = gl_GlobalInvocationID.x;
  for (uint i = 0; i < fog.rounds; ++i)
    sum = sin(sum) + cos(sum * 3.0);
  density[gl_GlobalInvocationID.x] = sum;
}
