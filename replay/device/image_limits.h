// Asks a device whether it can make an image.
#pragma once

#include "replay/device/functions.h"

namespace vkscope::device {

// Each usage can lower the limits, so it is not enough that the device has such images at all.
inline bool allowsImage(const Functions& instance, VkPhysicalDevice physical, const VkImageCreateInfo& info) {
  VkImageFormatProperties most{};
  return instance.call<api::GetPhysicalDeviceImageFormatProperties>(physical, info.format, info.imageType, info.tiling,
                                                                    info.usage, info.flags, &most) == VK_SUCCESS &&
         (most.sampleCounts & info.samples) && info.mipLevels <= most.maxMipLevels &&
         info.arrayLayers <= most.maxArrayLayers && info.extent.width <= most.maxExtent.width &&
         info.extent.height <= most.maxExtent.height && info.extent.depth <= most.maxExtent.depth;
}

}  // namespace vkscope::device
