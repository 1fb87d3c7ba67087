#include "replay/state/images.h"

#include <algorithm>
#include <bit>

namespace vkscope::state {

Subresources::Subresources(const VkImageCreateInfo& image) : image_(image), aspects_(api::aspectsOf(image.format)) {}

size_t Subresources::count() const { return size_t{image_.mipLevels} * image_.arrayLayers * std::popcount(aspects_); }

VkImageSubresource Subresources::at(size_t index) const {
  VkImageAspectFlags aspects = aspects_;
  const size_t each = size_t{image_.mipLevels} * image_.arrayLayers;
  for (size_t skipped = 0; skipped < index / each; ++skipped) aspects &= aspects - 1;
  return {aspects & -aspects, static_cast<uint32_t>(index % each / image_.arrayLayers),
          static_cast<uint32_t>(index % image_.arrayLayers)};
}

bool Subresources::contains(const VkImageSubresource& subresource) const {
  return std::has_single_bit(subresource.aspectMask) && (subresource.aspectMask & aspects_) &&
         subresource.mipLevel < image_.mipLevels && subresource.arrayLayer < image_.arrayLayers;
}

size_t Subresources::indexOf(const VkImageSubresource& subresource) const {
  const size_t aspect = std::popcount(aspects_ & (subresource.aspectMask - 1));
  return (((aspect * image_.mipLevels) + subresource.mipLevel) * image_.arrayLayers) + subresource.arrayLayer;
}

std::vector<size_t> Subresources::indicesOf(VkImageSubresourceRange range) const {
  if ((range.aspectMask & VK_IMAGE_ASPECT_COLOR_BIT) && (aspects_ & VK_IMAGE_ASPECT_PLANE_0_BIT))
    range.aspectMask = aspects_;
  // The layers of a view of a 3D image are slices of its one layer.
  if (image_.imageType == VK_IMAGE_TYPE_3D) range.baseArrayLayer = 0;
  const uint64_t mipEnd = std::min<uint64_t>(image_.mipLevels, uint64_t{range.baseMipLevel} + range.levelCount);
  const uint64_t layerEnd = std::min<uint64_t>(image_.arrayLayers, uint64_t{range.baseArrayLayer} + range.layerCount);

  std::vector<size_t> indices;
  for (VkImageAspectFlags aspects = range.aspectMask & aspects_; aspects; aspects &= aspects - 1)
    for (uint32_t mip = range.baseMipLevel; mip < mipEnd; ++mip)
      for (uint32_t layer = range.baseArrayLayer; layer < layerEnd; ++layer)
        indices.push_back(indexOf({aspects & -aspects, mip, layer}));
  return indices;
}

const api::Format& Subresources::formatOf(const VkImageSubresource& subresource) const {
  return api::formatOfAspect(image_.format, subresource.aspectMask);
}

VkExtent3D Subresources::extentOf(const VkImageSubresource& subresource) const {
  const auto shrink = [&](uint32_t size) { return std::max(1U, size >> std::min(subresource.mipLevel, 31U)); };
  VkExtent3D extent{shrink(image_.extent.width), shrink(image_.extent.height), shrink(image_.extent.depth)};
  const api::Format* format = api::findFormat(image_.format);
  const size_t plane = std::countr_zero(subresource.aspectMask / VK_IMAGE_ASPECT_PLANE_0_BIT);
  if (format && plane < format->planes.size()) {
    extent.width /= format->planes[plane].widthDivisor;
    extent.height /= format->planes[plane].heightDivisor;
  }
  return extent;
}

uint64_t Subresources::sizeOf(const VkImageSubresource& subresource) const {
  return api::packedSize(formatOf(subresource), extentOf(subresource)) * image_.samples;
}

uint64_t Subresources::totalSize() const {
  uint64_t size = 0;
  for (size_t i = 0; i < count() && api::findFormat(image_.format); i += image_.arrayLayers)
    size += sizeOf(at(i)) * image_.arrayLayers;
  return size;
}

}  // namespace vkscope::state
