// What Vulkan is told of a scene's image.
#pragma once

#include "tests/scenes/device.h"

namespace vkscope::scenes {

inline VkImageCreateInfo imageInfo(const ImageSpec& spec) {
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
          .imageType = spec.extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
          .format = spec.format,
          .extent = spec.extent,
          .mipLevels = spec.mips,
          .arrayLayers = spec.layers,
          .samples = spec.samples,
          .tiling = spec.preinitialized ? VK_IMAGE_TILING_LINEAR : VK_IMAGE_TILING_OPTIMAL,
          .usage = spec.usage,
          .initialLayout = spec.preinitialized ? VK_IMAGE_LAYOUT_PREINITIALIZED : VK_IMAGE_LAYOUT_UNDEFINED};
}

}  // namespace vkscope::scenes
