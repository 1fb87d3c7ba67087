// Finds the moment, and the part of an image, that a request names.
#pragma once

#include "plugins/sdk/session.h"
#include "replay/image/ycbcr.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins::inspector {

// Nothing for no path, which stands for a resource's last contents.
std::optional<model::NodeIndex> findMoment(Session& session, const std::optional<std::string>& at);

// An image of a video format has one more aspect than Vulkan gives it: all its planes, converted.
inline constexpr const char* kRgbAspect = "rgb";
bool hasRgbAspect(const model::Resource& resource);

struct ImagePart {
  model::TexelLayout layout;
  std::optional<image::Ycbcr> ycbcr;  // For that aspect.
  std::vector<std::string> warnings;
};
// As model::chooseSubresource, which for that aspect is left at the first plane. A buffer has an empty part.
ImagePart choosePart(const model::Model& model, model::NamedResource& named, std::optional<uint32_t> mip,
                     std::optional<uint32_t> layer, const std::optional<std::string>& aspect);

// Fails with InvalidParams for a slice that the mip lacks, a sample that the image lacks, or either of a buffer.
void checkSliceAndSample(const model::Model& model, const model::NamedResource& named, std::optional<uint32_t> slice,
                         std::optional<uint32_t> sample);

}  // namespace vkscope::plugins::inspector
