#include "plugins/inspector/textures/image_part.h"

#include "plugins/sdk/pipelines.h"
#include "replay/api/structures.h"

namespace vkscope::plugins::inspector {
namespace {

// Of standard-definition video.
constexpr uint32_t kMostStandardRows = 576;

// That of the image's first view that has one.
const VkSamplerYcbcrConversionCreateInfo* conversionOf(const model::Model& model, api::Id image) {
  const VkSamplerYcbcrConversionCreateInfo* found = nullptr;
  api::Id firstView = ~api::Id{0};
  for (const auto& [id, object] : model.objects()) {
    const VkImageViewCreateInfo* view = id < firstView ? model.imageView(id) : nullptr;
    if (!view || api::idOf(view->image) != image) continue;
    const auto* link =
        api::findChained<VkSamplerYcbcrConversionInfo>(view->pNext, VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO);
    if (!link) continue;
    found = model.infoOf<api::CreateSamplerYcbcrConversion>(link->conversion);
    firstView = id;
  }
  return found;
}

}  // namespace

std::optional<model::NodeIndex> findMoment(Session& session, const std::optional<std::string>& at) {
  if (!at) return std::nullopt;
  const model::NodeIndex node = momentAt(session, *at);
  if (node == model::kRoot)
    fail(ErrorCode::InvalidParams, "the node's path is empty; leave \"at\" out for the resource's last contents");
  return node;
}

bool hasRgbAspect(const model::Resource& resource) {
  const api::Format* format = resource.image ? api::findFormat(resource.image->format) : nullptr;
  return format && image::holdsYcbcr(*format) && resource.image->imageType == VK_IMAGE_TYPE_2D &&
         resource.image->samples == VK_SAMPLE_COUNT_1_BIT;
}

ImagePart choosePart(const model::Model& model, model::NamedResource& named, std::optional<uint32_t> mip,
                     std::optional<uint32_t> layer, const std::optional<std::string>& aspect) {
  const model::Resource& resource = *named.resource;
  if (aspect != kRgbAspect || !hasRgbAspect(resource)) {
    model::chooseSubresource(model, named, mip, layer, aspect);
    return resource.image ? ImagePart{model::texelLayout(resource, named.subresource)} : ImagePart{};
  }
  model::chooseSubresource(model, named, mip, layer, std::nullopt);
  named.subresource.aspectMask = image::planesOf(resource.image->format, named.subresource).front().aspectMask;
  ImagePart part{{image::kRgbFormat, model::texelLayout(resource, named.subresource).extent}, image::Ycbcr{}};
  const VkSamplerYcbcrConversionCreateInfo* given = conversionOf(model, resource.id);
  if (given) part.ycbcr = {given->ycbcrModel, given->ycbcrRange, given->components};
  // With the identity, the shader is left to apply a model. Video players guess it by the size too.
  if (!given || given->ycbcrModel == VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_IDENTITY) {
    const bool isSmall = resource.image->extent.height <= kMostStandardRows;
    part.ycbcr->model =
        isSmall ? VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601 : VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709;
    part.warnings.push_back(text("The trace does not say how {} becomes RGB, so BT.{}{} is assumed.",
                                 model.nameOf(resource.id), isSmall ? 601 : 709, given ? "" : " in the narrow range"));
  }
  return part;
}

void checkSliceAndSample(const model::Model& model, const model::NamedResource& named, std::optional<uint32_t> slice,
                         std::optional<uint32_t> sample) {
  if (!slice && !sample) return;
  const std::string name = model.nameOf(named.resource->id);
  if (!named.resource->image) fail(ErrorCode::InvalidParams, "{} is a buffer, so it has no slices or samples", name);
  const uint32_t slices = model::texelLayout(*named.resource, named.subresource).extent.depth;
  if (slice && *slice >= slices)
    fail(ErrorCode::InvalidParams, "{} has no slice {}: the slices of mip {} are 0 to {}", name, *slice,
         named.subresource.mipLevel, slices - 1);
  const uint32_t samples = named.resource->image->samples;
  if (sample && *sample >= samples)
    fail(ErrorCode::InvalidParams, "{} has no sample {}: its samples are 0 to {}", name, *sample, samples - 1);
}

}  // namespace vkscope::plugins::inspector
