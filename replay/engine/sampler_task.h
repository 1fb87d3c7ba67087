// Asks the device to sample a test pattern with one of the program's samplers.
#pragma once

#include "replay/api/record.h"

namespace vkscope::engine {

struct SamplerTask {
  static constexpr const char* kName = "sampler";
  static constexpr uint32_t kSide = 192;  // So the first panel has a pixel for each texel.
  using Result = Bytes;                   // As device::drawSamplerPattern gives it.

  api::Id sampler = 0;
};

}  // namespace vkscope::engine
