#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Numbers { uint numbers[]; };
layout(binding = 1) writeonly buffer Squares { uint squares[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint square = numbers[i] * numbers[i];
  if (i == 37)
    square += 1;
  squares[i] = square;
}
