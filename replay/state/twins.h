// Which images, when bound at the same place, share their texels and layouts.
#pragma once

#include <vulkan/vulkan_core.h>

#include <tuple>

namespace vkscope::state {

inline bool areTwins(const VkImageCreateInfo& a, const VkImageCreateInfo& b) {
  const auto shapeOf = [](const VkImageCreateInfo& info) {
    return std::tie(info.flags, info.imageType, info.format, info.extent.width, info.extent.height, info.extent.depth,
                    info.mipLevels, info.arrayLayers, info.samples, info.tiling, info.usage);
  };
  return (a.flags & VK_IMAGE_CREATE_ALIAS_BIT) && shapeOf(a) == shapeOf(b);
}

}  // namespace vkscope::state
