// Checks how a client wants an image shown.
#pragma once

#include "replay/image/values.h"

namespace vkscope::plugins::inspector {

// Letters of channels that the format lacks are dropped, so that one choice serves many images; at least one must stay.
// With no choice it has all the channels, and with no range the format's own.
image::Look chooseLook(const api::Format& format, const std::optional<std::string>& channels,
                       const std::optional<std::vector<double>>& range, double exposure, bool flip);

}  // namespace vkscope::plugins::inspector
