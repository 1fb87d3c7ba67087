// Says which test rejects each fragment that a draw made at a pixel.
#pragma once

#include "replay/engine/pixel_pass.h"

namespace vkscope::engine {

// Nothing for an empty texel.
std::optional<double> numberIn(const model::Model& model, const std::optional<PixelPlace>& place, ByteSpan texel);

// Fills in the event's fragments, whether it passed, and its write mask. It takes the fragments through the draw's
// tests from the depth and stencil that the device held, and where the device says otherwise, the device is right.
void judgeDraw(const model::Model& model, const PixelPlace& place, const Observation& seen, PixelEvent& event);

}  // namespace vkscope::engine
