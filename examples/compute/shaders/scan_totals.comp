#version 450
#extension GL_GOOGLE_include_directive : require
// Replaces each block's total by the sum of the blocks before it.
#include "scan.glsl"

void main() {
  uint first = gl_LocalInvocationID.x * kPerThread;
  uint end = min(first + kPerThread, (count + kBlock - 1) / kBlock);
  uint own = 0;
  for (uint i = first; i < end; ++i) own += blockTotals[i];

  uint offset = sumOfEarlierThreads(own);
  for (uint i = first; i < end; ++i) {
    uint total = blockTotals[i];
    blockTotals[i] = offset;
    offset += total;
  }
}
