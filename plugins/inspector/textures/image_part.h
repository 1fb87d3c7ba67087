// Finds the moment, and the part of an image, that a request names.
#pragma once

#include "plugins/sdk/session.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins::inspector {

// Nothing for no path, which stands for a resource's last contents.
std::optional<model::NodeIndex> findMoment(Session& session, const std::optional<std::string>& at);

// Fails with InvalidParams for a slice that the mip lacks, a sample that the image lacks, or either of a buffer.
void checkSliceAndSample(const model::Model& model, const model::NamedResource& named, std::optional<uint32_t> slice,
                         std::optional<uint32_t> sample);

}  // namespace vkscope::plugins::inspector
