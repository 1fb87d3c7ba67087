#include "gpu/bindings.h"

#include <array>

namespace gpu {

Binding uniformBuffer(const Buffer& buffer, VkDeviceSize offset, VkDeviceSize size) {
  return {.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, .buffer = {buffer.handle, offset, size}};
}

Binding storageBuffer(const Buffer& buffer) {
  return {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .buffer = {buffer.handle, 0, VK_WHOLE_SIZE}};
}

Binding sampledImage(const Image& image, VkSampler sampler) {
  return {.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
          .image = {sampler, image.view, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}};
}

Binding storageImage(const Image& image) {
  return {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .image = {VK_NULL_HANDLE, image.view, VK_IMAGE_LAYOUT_GENERAL}};
}

DescriptorPool::DescriptorPool(Device& device) : device_(device) {
  constexpr uint32_t kCapacity = 64;
  const std::array<VkDescriptorPoolSize, 4> sizes{{{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, kCapacity},
                                                   {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kCapacity},
                                                   {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, kCapacity},
                                                   {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, kCapacity}}};
  const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = kCapacity,
                                        .poolSizeCount = sizes.size(),
                                        .pPoolSizes = sizes.data()};
  pool_ = device.create(vkCreateDescriptorPool, vkDestroyDescriptorPool, VK_OBJECT_TYPE_DESCRIPTOR_POOL, info,
                        "Descriptor pool");
}

VkDescriptorSetLayout DescriptorPool::layoutFor(const std::string& name, const std::vector<Binding>& bindings) {
  std::vector<VkDescriptorType> types;
  std::vector<VkDescriptorSetLayoutBinding> slots;
  for (const Binding& binding : bindings) {
    slots.push_back({static_cast<uint32_t>(types.size()), binding.type, 1, VK_SHADER_STAGE_ALL});
    types.push_back(binding.type);
  }
  for (const Layout& layout : layouts_)
    if (layout.types == types) return layout.handle;

  const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                             .bindingCount = static_cast<uint32_t>(slots.size()),
                                             .pBindings = slots.data()};
  layouts_.push_back({types, device_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                            VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, info, name + " set layout")});
  return layouts_.back().handle;
}

DescriptorSet DescriptorPool::createSet(const std::string& name, const std::vector<Binding>& bindings) {
  DescriptorSet set{.layout = layoutFor(name, bindings)};
  const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = pool_,
                                         .descriptorSetCount = 1,
                                         .pSetLayouts = &set.layout};
  check(vkAllocateDescriptorSets(device_.handle(), &info, &set.handle), "allocate " + name);
  device_.setName(VK_OBJECT_TYPE_DESCRIPTOR_SET, set.handle, name + " set");

  std::vector<VkWriteDescriptorSet> writes;
  writes.reserve(bindings.size());
  for (const Binding& binding : bindings) {
    const bool isImage = binding.image.imageView != VK_NULL_HANDLE;
    writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                      .dstSet = set.handle,
                      .dstBinding = static_cast<uint32_t>(writes.size()),
                      .descriptorCount = 1,
                      .descriptorType = binding.type,
                      .pImageInfo = isImage ? &binding.image : nullptr,
                      .pBufferInfo = isImage ? nullptr : &binding.buffer});
  }
  vkUpdateDescriptorSets(device_.handle(), static_cast<uint32_t>(writes.size()), writes.data(), 0, nullptr);
  return set;
}

}  // namespace gpu
