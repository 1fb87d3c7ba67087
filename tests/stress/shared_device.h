// The device and the queue that all the threads of vkscope-churn use.
#pragma once

#include <mutex>

#include "gpu/device.h"

namespace churn {

// Destroys what it was given, last first.
class Owner {
 public:
  explicit Owner(VkDevice device) : device_(device) {}
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() {
    for (; !actions_.empty(); actions_.pop_back()) actions_.back()();
  }

  template <class Info, class Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                const std::type_identity_t<Info>& info) {
    Handle handle = VK_NULL_HANDLE;
    gpu::check(make(device_, &info, nullptr, &handle), "create an object");
    atEnd([this, destroy, handle] { destroy(device_, handle, nullptr); });
    return handle;
  }
  void atEnd(std::function<void()> action) { actions_.push_back(std::move(action)); }

 private:
  VkDevice device_;
  std::vector<std::function<void()>> actions_;
};

// Its shader takes one storage buffer and one number.
struct Pipeline {
  VkDescriptorSetLayout setLayout = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline handle = VK_NULL_HANDLE;
};

class SharedDevice {
 public:
  SharedDevice();
  SharedDevice(const SharedDevice&) = delete;
  SharedDevice& operator=(const SharedDevice&) = delete;
  ~SharedDevice();

  // With all its parts. It derives from `base`, unless that is null.
  Pipeline createPipeline(Owner& owner, VkPipeline base) const;
  // Host-visible and coherent.
  VkDeviceMemory allocate(Owner& owner, const VkMemoryRequirements& needs) const;
  void setName(VkObjectType type, const void* object, const std::string& name) const;
  void submit(const VkSubmitInfo& info, VkFence fence);

  VkDevice handle = VK_NULL_HANDLE;
  gpu::ExtensionFunctions extensions;

 private:
  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDeviceMemoryProperties memory_{};
  std::mutex queueMutex_;
  VkQueue queue_ = VK_NULL_HANDLE;
};

}  // namespace churn
