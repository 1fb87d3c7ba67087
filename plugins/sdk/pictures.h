// Pictures, ranges and texels as the protocol spells them.
#pragma once

#include "protocol/parts/summary.h"
#include "replay/image/picture.h"

namespace vkscope::plugins {

// As a PNG.
protocol::Picture describePicture(const image::Picture& picture);

// Fails with InvalidParams unless it is absent, or two different numbers.
std::optional<image::Range> checkBlackAndWhite(const std::optional<std::vector<double>>& range);

// One for each channel, as `exactNumber` gives it.
std::vector<protocol::Json> describeValues(const image::Texel& texel);
// Two digits a byte.
std::string hexOf(ByteSpan bytes);

}  // namespace vkscope::plugins
