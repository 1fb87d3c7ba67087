// Makes a shader report, and leave out, each access to a buffer that is past an array's end or outside its buffer.
#pragma once

#include "replay/spirv/fault_log.h"

namespace vkscope::spirv {

struct BoundsProbe {
  // A record's values are an index, its array's length and zero; or an address and the bytes that were wanted there.
  static bool isOfAddress(const FaultLog::Record& record) { return record.values[2] != 0; }
  // The capture's addresses of one buffer, or of several that overlap.
  struct Stretch {
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
  };

  uint64_t stretches = 0;  // The address of a rising list, which begins with an empty one at zero.
  uint32_t capacity = 1;   // Of that list: a power of two.
  uint32_t firstRecord = 0;
};

// Gives the records that it uses.
uint32_t probeBounds(Module& module, const FaultProbe& probe, const BoundsProbe& bounds);

}  // namespace vkscope::spirv
