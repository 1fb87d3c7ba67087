// The worker's Vulkan instance, and what the validation layer says to it.
#pragma once

#include "replay/device/functions.h"
#include "replay/engine/wire.h"

namespace vkscope::engine {

class Instance {
 public:
  // With no driver at all it has no devices. The activity tells which command a message belongs to.
  Instance(uint32_t version, bool validate, const Activity& activity);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  uint32_t version() const { return version_; }
  const device::Functions& vk() const { return vk_; }
  const std::vector<VkPhysicalDevice>& devices() const { return devices_; }
  // Those since it was last asked, each kind once.
  std::vector<ValidationMessage> takeMessages() { return std::exchange(messages_, {}); }

 private:
  static VKAPI_ATTR VkBool32 VKAPI_CALL onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                  VkDebugUtilsMessageTypeFlagsEXT types,
                                                  const VkDebugUtilsMessengerCallbackDataEXT* data, void* self);

  uint32_t version_;
  const Activity& activity_;
  VkInstance handle_ = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  device::Functions vk_;
  std::vector<VkPhysicalDevice> devices_;
  std::vector<ValidationMessage> messages_;
};

}  // namespace vkscope::engine
