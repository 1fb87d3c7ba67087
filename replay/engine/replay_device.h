// The device, with its one queue, that stands in for one of the program's.
#pragma once

#include "replay/device/transfer.h"
#include "replay/engine/offer.h"

namespace vkscope::engine {

// It and all that is made on it last as long as the worker, whose exit frees them.
struct ReplayDevice {
  ReplayDevice(const Instance& instance, VkPhysicalDevice physical, const model::CapturedDevice& captured);
  ReplayDevice(const ReplayDevice&) = delete;
  ReplayDevice& operator=(const ReplayDevice&) = delete;

  device::OwnBuffer::On on() const { return {vk, handle, memory}; }
  bool hasCapturesDriver() const { return offer.sameDevice && offer.sameDriver; }

  const device::Functions& instanceVk;
  VkPhysicalDevice physical;
  const model::CapturedDevice& captured;
  const Offer offer;
  VkDevice handle = VK_NULL_HANDLE;
  device::Functions vk;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  VkPhysicalDeviceFeatures features{};  // Those that are enabled.
  std::unique_ptr<device::Transfer> transfer;
  // For what must happen while `transfer` is recording: filling new memory, and reading what a command will.
  std::unique_ptr<device::Transfer> filler;
};

}  // namespace vkscope::engine
