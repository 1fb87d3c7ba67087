#include "plugins/inspector/textures/image_part.h"

#include "plugins/sdk/pipelines.h"

namespace vkscope::plugins::inspector {

std::optional<model::NodeIndex> findMoment(Session& session, const std::optional<std::string>& at) {
  if (!at) return std::nullopt;
  const Place place = findPlace(session, *at);
  if (place.pipeline)
    fail(ErrorCode::InvalidParams, "{} is no moment of the trace; choose a draw that uses the pipeline", *at);
  if (place.node == model::kRoot)
    fail(ErrorCode::InvalidParams, "the node's path is empty; leave \"at\" out for the resource's last contents");
  return place.node;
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
