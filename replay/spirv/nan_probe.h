// Makes a shader follow each NaN from the operation that made it, and report those that leave the invocation.
#pragma once

#include "replay/spirv/fault_log.h"

namespace vkscope::spirv {

// Each floating-point number has a tag beside it, which is zero unless the number is a NaN that this command made or
// that came by a channel. Of two tags the greater is the earlier.
struct NanTag {
  static constexpr uint32_t kSiteBits = 20;
  static constexpr uint32_t kMostMade = 2046;        // An invocation's later NaNs are not told apart by age.
  static constexpr uint32_t kReceived = 0x80000000;  // With the channel.

  static constexpr uint32_t siteOf(uint32_t tag) { return tag & ((1U << kSiteBits) - 1); }
};

struct NanProbe {
  bool infinities = false;  // They count as NaNs.
  uint32_t written = 0;     // Four bits for each colour attachment: the channels that a fragment's outputs reach.
  std::optional<FaultLog::Record> origin;  // Fills in the log's `origin` for it.
  // The optional stages of the draw, so that the varyings between each two have channels of their own.
  bool tessellates = false;
  bool hasGeometry = false;
};

// Those that `FaultLog::Origin` holds, one after another: a word for each number, or two for 64 bits. Narrow floats are
// widened.
Words loggedOperandsOf(const Instruction& instruction, const Types& types);

// The module must have fewer instructions than a tag can name.
void probeNans(Module& module, const FaultProbe& probe, const NanProbe& nans);

}  // namespace vkscope::spirv
