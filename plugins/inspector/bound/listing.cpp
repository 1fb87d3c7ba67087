#include "plugins/inspector/bound/listing.h"

#include "plugins/inspector/bound/wording.h"
#include "replay/state/images.h"

namespace vkscope::plugins::inspector::bound {

protocol::AccessMode modeOf(bool reads, bool writes) {
  using protocol::AccessMode;
  if (writes) return reads ? AccessMode::ReadWrite : AccessMode::Write;
  return reads ? AccessMode::Read : AccessMode::None;
}

void Listing::add(const std::string& group, std::string key, Item item) {
  if (touches && item.access == protocol::AccessMode::None) return;
  runs.push_back({group, std::move(key), {0}, [item = std::move(item)](uint32_t) { return item; }});
}

std::optional<std::string> Listing::pathOf(model::NodeIndex setter) const {
  return setter == model::kRoot ? std::nullopt : std::optional(model.tree().path(setter));
}

void Listing::name(Item& item, api::Id object) const {
  if (!model.find(object)) {
    // A null descriptor or buffer is well defined.
    (object ? item.problem : item.value) = object ? "destroyed before the trace" : "null";
    return;
  }
  item.resource = model.nameOf(object);
  item.resourceId = model.idText(object);
  const model::Resource* resource = model.findResource(object);
  if (resource && resource->destroyed != model::kRoot && resource->destroyed < node) item.problem = "destroyed";
}

void Listing::placeInBuffer(Item& item, api::Id buffer, uint64_t offset, uint64_t size) const {
  name(item, buffer);
  const VkBufferCreateInfo* info = model.buffer(buffer);
  if (!info) return;
  item.offset = offset;
  item.size = std::min(size, info->size - std::min(offset, info->size));
  if (offset > info->size || (size != VK_WHOLE_SIZE && size > *item.size)) item.problem = "past the buffer's end";
}

void Listing::placeInImage(Item& item, api::Id image, const VkImageSubresourceRange& range, VkFormat format) const {
  name(item, image);
  const model::Resource* resource = model.findResource(image);
  if (!resource || !resource->image) return;
  const state::Subresources parts(*resource->image);
  const std::vector<size_t> indices = parts.indicesOf(range);
  if (indices.empty()) return;
  if (std::string words = describeRange(*resource->image, range); !words.empty()) item.subresource = std::move(words);
  const VkExtent3D extent = parts.extentOf(parts.at(indices[0]));
  item.image = {api::valueName("VkFormat", format ? format : resource->image->format), extent.width, extent.height,
                extent.depth};
  uint64_t bytes = 0;
  for (const size_t index : indices) bytes += parts.sizeOf(parts.at(index));
  item.size = bytes;
}

}  // namespace vkscope::plugins::inspector::bound
