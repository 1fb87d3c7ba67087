// Asks a device how much memory an acceleration structure's build takes.
#pragma once

#include "replay/device/functions.h"
#include "replay/state/ray_tracing.h"

namespace vkscope::device {

// The build's handles and addresses may be a trace's.
inline VkAccelerationStructureBuildSizesInfoKHR sizesOf(const Functions& vk, VkDevice device,
                                                        const state::Build& build) {
  state::BuildInfo info = build.info;
  info.srcAccelerationStructure = info.dstAccelerationStructure = VK_NULL_HANDLE;
  std::vector<uint32_t> counts(info.geometryCount);
  for (size_t i = 0; i < build.ranges.size(); ++i) counts[i] = build.ranges[i].primitiveCount;
  VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  vk.call<api::GetAccelerationStructureBuildSizesKHR>(device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info,
                                                      counts.data(), &sizes);
  if (info.mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR) sizes.buildScratchSize = sizes.updateScratchSize;
  return sizes;
}

}  // namespace vkscope::device
