#include "replay/model/synchronisation/footprint.h"

#include "replay/api/structures.h"

namespace vkscope::model::sync {
namespace {

using api::idOf;
using api::items;
using state::Range;

uint64_t sizeOf(const Resource& resource) {
  return resource.buffer ? resource.buffer->size : state::Subresources(*resource.image).count();
}

bool isPlaced(const Resource& resource) { return resource.memory && resource.bytes >= sizeOf(resource); }

bool contains(Range outer, Range inner) { return state::intersection(outer, inner).size == inner.size; }

// Narrows the footprint of one region of a transfer, which the access table gives as whole subresources or rows.
class Regions {
 public:
  Regions(const Model& model, Footprint& footprint, bool writes)
      : model_(model), footprint_(footprint), writes_(writes) {}

  template <class Copy>
  void betweenImages(const Copy& copy) {
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      const VkImageSubresourceLayers& layers = writes_ ? region.dstSubresource : region.srcSubresource;
      if constexpr (requires { region.srcOffsets; }) {
        const auto& [a, b] = writes_ ? region.dstOffsets : region.srcOffsets;
        const auto span = [](int64_t from, int64_t to) { return static_cast<uint32_t>(std::abs(to - from)); };
        add(layers, {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)},
            {span(a.x, b.x), span(a.y, b.y), span(a.z, b.z)});
      } else if (writes_ && isCompressed(copy.srcImage) != isCompressed(copy.dstImage)) {
        footprint_.exact = false;  // The extent is in the source's texels.
      } else {
        add(layers, writes_ ? region.dstOffset : region.srcOffset, region.extent);
      }
    }
  }

  template <class Copy>
  void withBuffer(const Copy& copy) {
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      const VkExtent3D extent = region.imageExtent;
      if (footprint_.resource->image) {
        add(region.imageSubresource, region.imageOffset, extent);
      } else if (region.bufferOffset == footprint_.bytes.offset) {
        footprint_.exact &= region.bufferRowLength <= extent.width && region.bufferImageHeight <= extent.height;
      }
    }
  }

 private:
  bool isCompressed(VkImage handle) const {
    const VkImageCreateInfo* image = model_.image(idOf(handle));
    const api::Format* format = image ? api::findFormat(image->format) : nullptr;
    return format && format->compressed;
  }

  void add(const VkImageSubresourceLayers& layers, VkOffset3D offset, VkExtent3D extent) {
    const VkImageSubresourceRange& range = footprint_.range;
    if (!footprint_.resource->image || layers.mipLevel != range.baseMipLevel ||
        layers.baseArrayLayer != range.baseArrayLayer || layers.aspectMask != range.aspectMask)
      return;
    Box box = boxOf(offset, extent,
                    state::Subresources(*footprint_.resource->image).extentOf({layers.aspectMask, layers.mipLevel}));
    for (size_t axis = 0; axis < 3 && found_; ++axis) {
      box.low[axis] = std::min(box.low[axis], footprint_.box.low[axis]);
      box.high[axis] = std::max(box.high[axis], footprint_.box.high[axis]);
    }
    footprint_.exact &= !found_;
    footprint_.box = box;
    found_ = true;
  }

  const Model& model_;
  Footprint& footprint_;
  bool writes_;
  bool found_ = false;
};

void narrow(Regions regions, const api::Record& command) {
  if (const auto* call = command.get<api::CmdCopyImage>()) regions.betweenImages(*call);
  if (const auto* call = command.get<api::CmdCopyImage2>()) regions.betweenImages(*call->pCopyImageInfo);
  if (const auto* call = command.get<api::CmdBlitImage>()) regions.betweenImages(*call);
  if (const auto* call = command.get<api::CmdBlitImage2>()) regions.betweenImages(*call->pBlitImageInfo);
  if (const auto* call = command.get<api::CmdResolveImage>()) regions.betweenImages(*call);
  if (const auto* call = command.get<api::CmdResolveImage2>()) regions.betweenImages(*call->pResolveImageInfo);
  if (const auto* call = command.get<api::CmdCopyBufferToImage>()) regions.withBuffer(*call);
  if (const auto* call = command.get<api::CmdCopyBufferToImage2>()) regions.withBuffer(*call->pCopyBufferToImageInfo);
  if (const auto* call = command.get<api::CmdCopyImageToBuffer>()) regions.withBuffer(*call);
  if (const auto* call = command.get<api::CmdCopyImageToBuffer2>()) regions.withBuffer(*call->pCopyImageToBufferInfo);
}

// Whether `a` is known to touch all that `b` can.
bool covers(const Footprint& a, const Footprint& b) {
  const bool alike = shareLayout(*a.resource, *b.resource);
  const std::vector<Range> spans = a.spans();
  const auto has = [&](Range part) {
    return std::ranges::any_of(spans, [&](Range span) { return contains(span, part); });
  };
  if (!a.exact || !a.box.contains(alike ? b.box : Box{})) return false;
  if (!alike && a.resource->image && !has(a.placement())) return false;
  return !alike && b.resource->image ? has(b.placement()) : std::ranges::all_of(b.spans(), has);
}

}  // namespace

bool Box::overlaps(const Box& other) const {
  for (size_t axis = 0; axis < 3; ++axis)
    if (low[axis] >= other.high[axis] || other.low[axis] >= high[axis]) return false;
  return true;
}

bool Box::contains(const Box& other) const {
  for (size_t axis = 0; axis < 3; ++axis)
    if (low[axis] > other.low[axis] || high[axis] < other.high[axis]) return false;
  return true;
}

Box boxOf(VkOffset3D offset, VkExtent3D extent, VkExtent3D ofSubresource) {
  const auto end = [](int64_t start, uint32_t size, uint32_t edge) {
    return start + size >= edge ? INT64_MAX : start + size;
  };
  return {{offset.x, offset.y, offset.z},
          {end(offset.x, extent.width, ofSubresource.width), end(offset.y, extent.height, ofSubresource.height),
           end(offset.z, extent.depth, ofSubresource.depth)}};
}

Id Footprint::space() const { return isPlaced(*resource) ? resource->memory : resource->id; }

Range Footprint::placement() const {
  if (!isPlaced(*resource)) return {0, sizeOf(*resource)};
  return {resource->offset, resource->buffer ? resource->buffer->size : resource->bytes};
}

std::vector<Range> Footprint::spans() const {
  const Range whole = placement();
  std::vector<Range> spans;
  if (resource->buffer) {
    const Range part = state::intersection(bytes, {0, whole.size});
    if (part.size) spans.push_back({whole.offset + part.offset, part.size});
    return spans;
  }
  const state::Subresources parts(*resource->image);
  for (const size_t index : parts.indicesOf(range)) {
    const uint64_t share = whole.size / parts.count();
    const uint64_t start = whole.offset + (index * share);
    if (spans.empty() || state::endOf(spans.back()) != start) spans.push_back({start, 0});
    spans.back().size += index + 1 == parts.count() ? whole.size - (index * share) : share;
  }
  return spans;
}

Footprint footprintOf(const Model& model, const PlacedAccess& access) {
  using state::Use;
  const Use use = access.how.use;
  Footprint footprint{model.findResource(access.resource), access.bytes, access.range};
  footprint.exact = use == Use::Transfer || use == Use::Clear || use == Use::Resolve || use == Use::Predicate;
  if (footprint.exact) narrow({model, footprint, access.writes()}, model.tree()[access.position.node].call);
  return footprint;
}

bool shareLayout(const Resource& a, const Resource& b) {
  if (&a == &b || (a.buffer && b.buffer)) return true;
  const auto layout = [](const Resource& each) {
    const VkImageCreateInfo& info = *each.image;
    return std::tuple(each.offset, each.bytes, info.format, info.extent.width, info.extent.height, info.extent.depth,
                      info.mipLevels, info.arrayLayers, info.tiling);
  };
  return a.image && b.image && layout(a) == layout(b);
}

bool surelyOverlap(const Footprint& a, const Footprint& b) {
  const auto isKnown = [](const Footprint& each) {
    return each.resource->buffer ? each.exact : covers(each, Footprint{each.resource});
  };
  if (shareLayout(*a.resource, *b.resource) ? a.exact && b.exact : isKnown(a) && isKnown(b)) return true;
  return covers(a, b) || covers(b, a);
}

void locate(Hazard& hazard, const Footprint& first, const Footprint& second) {
  if (second.resource->buffer) {
    const Range other = first.resource->buffer ? first.spans().at(0) : first.placement();
    hazard.bytes = state::intersection(other, second.spans().at(0));
    hazard.bytes.offset -= second.placement().offset;
    return;
  }
  const VkImageCreateInfo& image = *second.resource->image;
  const VkImageSubresourceRange& a = shareLayout(*first.resource, *second.resource) ? first.range : second.range;
  const VkImageSubresourceRange& b = second.range;
  const auto common = [](Range one, Range other, uint32_t count) {
    const Range both = state::intersection(state::intersection(one, other), {0, count});
    return both.size ? std::pair<uint32_t, uint32_t>(both.offset, both.size) : std::pair(0U, count);
  };
  const auto [mip, mips] = common({a.baseMipLevel, a.levelCount}, {b.baseMipLevel, b.levelCount}, image.mipLevels);
  const auto [layer, layers] =
      common({a.baseArrayLayer, a.layerCount}, {b.baseArrayLayer, b.layerCount}, image.arrayLayers);
  const VkImageAspectFlags aspects = api::aspectsOf(image.format);
  const VkImageAspectFlags both = a.aspectMask & b.aspectMask & aspects;
  hazard.range = {both ? both : aspects, mip, mips, layer, layers};
}

}  // namespace vkscope::model::sync
