// Shows what a sampler does, by having the device sample a test pattern with it.
#pragma once

#include "replay/device/transfer.h"

namespace vkscope::device {

// The pattern is 64 texels square, with checks of 4, a colour for each quarter, and one for each further mip. For a
// sampler that compares, it is depths of 0.25 and 0.75 against 0.5.
VkFormat patternFormatFor(const VkSamplerCreateInfo& sampler);

// Four squares of RGBA, whose side is a multiple of 8: coordinates from -1 to 2; the middle 16 texels; levels of detail
// from -1 to 7; a floor in perspective.
Bytes drawSamplerPattern(const OwnBuffer::On& on, Transfer& transfer, VkSampler sampler,
                         const VkSamplerCreateInfo& info, uint32_t side);

}  // namespace vkscope::device
