// A Vulkan 1.2 device with one queue, which names the objects made on it and destroys them with itself.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

namespace gpu {

// Throws std::runtime_error unless the result is a success. `what` completes "could not ...".
void check(VkResult result, const std::string& what);

// The entry points of extensions, which the loader does not export.
struct ExtensionFunctions {
  PFN_vkCmdBeginRenderingKHR beginRendering = nullptr;
  PFN_vkCmdEndRenderingKHR endRendering = nullptr;
  PFN_vkCmdPipelineBarrier2KHR pipelineBarrier = nullptr;
  PFN_vkSetDebugUtilsObjectNameEXT setName = nullptr;
  PFN_vkCmdBeginDebugUtilsLabelEXT beginLabel = nullptr;
  PFN_vkCmdEndDebugUtilsLabelEXT endLabel = nullptr;
  PFN_vkCmdInsertDebugUtilsLabelEXT insertLabel = nullptr;
  PFN_vkQueueBeginDebugUtilsLabelEXT beginQueueLabel = nullptr;
  PFN_vkQueueEndDebugUtilsLabelEXT endQueueLabel = nullptr;
};

class Device {
 public:
  // Prefers a discrete GPU, then an integrated one, then any other. `features` is a chain of more to enable.
  explicit Device(const char* application, void* features = nullptr);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  VkDevice handle() const { return device_; }
  VkQueue queue() const { return queue_; }
  uint32_t queueFamily() const { return queueFamily_; }
  const VkPhysicalDeviceProperties& properties() const { return properties_; }
  const ExtensionFunctions& extensions() const { return extensions_; }

  void setName(VkObjectType type, const void* object, const std::string& name) const;

  // Calls a vkCreate* function, names the result, and has it destroyed with the device.
  template <typename Info, typename Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), VkObjectType type, const Info& info,
                const std::string& name) {
    Handle object = VK_NULL_HANDLE;
    check(make(device_, &info, nullptr, &object), "create " + name);
    return adopt(object, destroy, type, name);
  }

  template <typename Handle>
  Handle adopt(Handle object, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), VkObjectType type,
               const std::string& name) {
    destructors_.emplace_back([this, object, destroy] { destroy(device_, object, nullptr); });
    setName(type, object, name);
    return object;
  }

  // The memory has every `required` property, and the `preferred` ones too if some type has them.
  // Inefficiency: each resource calls this, where an engine would divide up a few large allocations.
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags required,
                          VkMemoryPropertyFlags preferred, const std::string& name);

  // The first candidate that has the features with optimal tiling.
  VkFormat chooseFormat(std::initializer_list<VkFormat> candidates, VkFormatFeatureFlags features) const;

 private:
  void choosePhysicalDevice();
  void createDevice(void* moreFeatures);

  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties_{};
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  uint32_t queueFamily_ = 0;
  ExtensionFunctions extensions_;
  std::vector<std::function<void()>> destructors_;
};

}  // namespace gpu
