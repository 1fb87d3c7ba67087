#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Squares { uint squares[]; };

void main() {
  if (gl_GlobalInvocationID.x < 63)
    squares[gl_GlobalInvocationID.x] += 1;
}
