// One thread of vkscope-churn. Each frame makes its objects, uses them in one submit, and destroys them.
#pragma once

#include <memory>

#include "tests/stress/shared_device.h"

namespace churn {

class Worker {
 public:
  Worker(SharedDevice& device, const Pipeline& pipeline, uint32_t number);

  // Throws if the device's results are wrong.
  void runFrame();

 private:
  struct Numbers;

  std::pair<VkBuffer, Numbers*> createNumbers(Owner& owner, const std::string& name) const;
  VkDescriptorSet createSet(Owner& owner, VkBuffer buffer) const;
  VkCommandBuffer recordDispatches(Owner& owner, VkDescriptorSet set) const;
  void recordPass(Owner& owner, const std::string& name) const;
  void submit();
  void replaceDerivative();

  SharedDevice& device_;
  const Pipeline& pipeline_;
  uint32_t number_;
  uint32_t frame_ = 0;
  // These last, and name each frame's objects in turn.
  Owner lasting_;
  VkCommandPool commandPool_ = VK_NULL_HANDLE;
  VkCommandBuffer primary_ = VK_NULL_HANDLE;
  VkDescriptorPool setPool_ = VK_NULL_HANDLE;
  VkDescriptorSet lastingSet_ = VK_NULL_HANDLE;
  std::unique_ptr<Owner> lastSubmit_;
  std::unique_ptr<Owner> derivativeOwner_;
  VkPipeline derivative_ = VK_NULL_HANDLE;
};

}  // namespace churn
