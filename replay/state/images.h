// An image's subresources: how they are numbered, how large they are, and which layout each is in.
#pragma once

#include <vector>

#include "replay/api/formats.h"

namespace vkscope::state {

// Numbers them by aspect, then mip, then layer.
class Subresources {
 public:
  explicit Subresources(const VkImageCreateInfo& image);

  size_t count() const;
  VkImageSubresource at(size_t index) const;
  bool contains(const VkImageSubresource& subresource) const;
  size_t indexOf(const VkImageSubresource& subresource) const;
  // Clamped to the image. The colour aspect of a multi-planar image stands for all its planes.
  std::vector<size_t> indicesOf(VkImageSubresourceRange range) const;

  const api::Format& formatOf(const VkImageSubresource& subresource) const;
  VkExtent3D extentOf(const VkImageSubresource& subresource) const;
  // Tightly packed. A multisampled one is all its texels' sample 0, then their sample 1, and so on.
  uint64_t sizeOf(const VkImageSubresource& subresource) const;
  // Of them all; zero for a format that this build lacks.
  uint64_t totalSize() const;

 private:
  const VkImageCreateInfo& image_;
  VkImageAspectFlags aspects_;
};

inline constexpr VkImageSubresourceRange kWholeImage{~VkImageAspectFlags{0}, 0, VK_REMAINING_MIP_LEVELS, 0,
                                                     VK_REMAINING_ARRAY_LAYERS};

inline VkImageSubresourceRange rangeOf(const VkImageSubresource& one) {
  return {one.aspectMask, one.mipLevel, 1, one.arrayLayer, 1};
}
inline VkImageSubresourceRange rangeOf(const VkImageSubresourceLayers& layers) {
  return {layers.aspectMask, layers.mipLevel, 1, layers.baseArrayLayer, layers.layerCount};
}

// In the order of Subresources.
using Layouts = std::vector<VkImageLayout>;

}  // namespace vkscope::state
