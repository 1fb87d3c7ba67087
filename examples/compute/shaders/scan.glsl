// The buffers of the prefix sum, and a scan across one work group.
const uint kThreads = 128;
const uint kPerThread = 8;
const uint kBlock = kThreads * kPerThread;

layout(local_size_x = 128) in;
layout(set = 0, binding = 0) readonly buffer Values { uint values[]; };
layout(set = 0, binding = 1) buffer Totals { uint totals[]; };
layout(set = 0, binding = 2) buffer BlockTotals { uint blockTotals[]; };
layout(push_constant) uniform Size { uint count; };

shared uint partial[kThreads];

// The sum of what the group's earlier threads passed in.
uint sumOfEarlierThreads(uint value) {
  uint thread = gl_LocalInvocationID.x;
  partial[thread] = value;
  for (uint stride = 1; stride < kThreads; stride *= 2) {
    barrier();
    uint earlier = thread >= stride ? partial[thread - stride] : 0;
    barrier();
    partial[thread] += earlier;
  }
  return partial[thread] - value;
}
