// The device, with its one queue, that stands in for one of the program's.
#pragma once

#include "replay/device/transfer.h"
#include "replay/engine/instance.h"
#include "replay/model/model.h"

namespace vkscope::engine {

// It and all that is made on it last as long as the worker, whose exit frees them.
struct ReplayDevice {
  ReplayDevice(const Instance& instance, VkPhysicalDevice physical, const model::CapturedDevice& captured);
  ReplayDevice(const ReplayDevice&) = delete;
  ReplayDevice& operator=(const ReplayDevice&) = delete;

  const model::CapturedDevice& captured;
  VkDevice handle = VK_NULL_HANDLE;
  device::Functions vk;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::unique_ptr<device::Transfer> transfer;
  // For memory that is allocated while `transfer` is recording the command that first needs it.
  std::unique_ptr<device::Transfer> filler;
};

}  // namespace vkscope::engine
