// Descriptor sets that are written once, each made with its layout from a list of resources.
#pragma once

#include <string>
#include <vector>

#include "gpu/resources.h"

namespace gpu {

struct Binding {
  VkDescriptorType type{};
  VkDescriptorBufferInfo buffer{};
  VkDescriptorImageInfo image{};
};

Binding uniformBuffer(const Buffer& buffer, VkDeviceSize offset = 0, VkDeviceSize size = VK_WHOLE_SIZE);
Binding storageBuffer(const Buffer& buffer);
Binding sampledImage(const Image& image, VkSampler sampler);
Binding storageImage(const Image& image);

struct DescriptorSet {
  VkDescriptorSet handle = VK_NULL_HANDLE;
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
};

class DescriptorPool {
 public:
  explicit DescriptorPool(Device& device);

  // Bindings are numbered from 0, and every stage sees them. Sets with the same list of types share a layout.
  DescriptorSet createSet(const std::string& name, const std::vector<Binding>& bindings);

 private:
  struct Layout {
    std::vector<VkDescriptorType> types;
    VkDescriptorSetLayout handle = VK_NULL_HANDLE;
  };

  VkDescriptorSetLayout layoutFor(const std::string& name, const std::vector<Binding>& bindings);

  Device& device_;
  VkDescriptorPool pool_ = VK_NULL_HANDLE;
  std::vector<Layout> layouts_;
};

}  // namespace gpu
