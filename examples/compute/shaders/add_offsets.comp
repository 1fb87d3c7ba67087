#version 450
#extension GL_GOOGLE_include_directive : require
// Adds the sum of the earlier blocks to each running total.
#include "scan.glsl"

void main() {
  uint offset = blockTotals[gl_WorkGroupID.x];
  uint first = gl_GlobalInvocationID.x * kPerThread;
  uint end = min(first + kPerThread, count);
  for (uint i = first; i < end; ++i) totals[i] += offset;
}
