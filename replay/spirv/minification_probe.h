// Makes a fragment shader count its samples of textures, and those of them that are minified.
#pragma once

#include <map>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// Texels to a pixel, along either axis of the screen: a level of detail of 2. Bilinear filtering then skips half.
inline constexpr uint32_t kMinifiedRatio = 4;

// What the probe writes to. It starts as zeros.
struct SampleCounts {
  uint64_t minified = 0;
  uint64_t others = 0;
};

// Gives each of these places, which are among `SampleSites::implicit`, the address of its counts. It goes by the
// coordinates' derivatives and the image's size, so no sampler's bias or clamp bears on it. Helper invocations count
// nothing, since their atomics have no effect.
void probeMinification(Module& module, const std::map<size_t, uint64_t>& countsByPlace);

}  // namespace vkscope::spirv
