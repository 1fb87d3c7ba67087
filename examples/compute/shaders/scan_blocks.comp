#version 450
#extension GL_GOOGLE_include_directive : require
// Running totals within each block, and each block's own total.
#include "scan.glsl"

void main() {
  uint first = gl_GlobalInvocationID.x * kPerThread;
  uint end = min(first + kPerThread, count);
  uint own = 0;
  for (uint i = first; i < end; ++i) own += values[i];

  uint total = sumOfEarlierThreads(own);
  for (uint i = first; i < end; ++i) {
    total += values[i];
    totals[i] = total;
  }
  if (gl_LocalInvocationID.x == kThreads - 1) blockTotals[gl_WorkGroupID.x] = total;
}
