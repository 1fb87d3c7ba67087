// Descriptor sets and the layouts around them.
#pragma once

#include "tests/scenes/device.h"

namespace vkscope::scenes {

// What one descriptor holds.
struct Binding {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkDescriptorBufferInfo buffer{};
  std::optional<Image> image;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
};
Binding storage(const Buffer& buffer, VkDeviceSize offset = 0, VkDeviceSize size = VK_WHOLE_SIZE);
Binding uniform(const Buffer& buffer, VkDeviceSize offset = 0, VkDeviceSize size = VK_WHOLE_SIZE);
Binding storage(const Image& image);
// A combined image and nearest sampler.
Binding sampled(const Image& image);
Binding input(const Image& image);

VkSampler nearestSampler(Device& device);

// Asking twice for the same layout gives the same one. A binding with no stages is seen by all.
VkDescriptorSetLayout setLayout(Device& device, std::vector<VkDescriptorSetLayoutBinding> bindings,
                                VkDescriptorSetLayoutCreateFlags flags = 0);
// Bindings numbered from 0, of one descriptor each.
VkDescriptorSetLayout setLayoutFor(Device& device, const std::vector<Binding>& bindings);
// One set, and 128 bytes of push constants for all stages.
VkPipelineLayout pipelineLayout(Device& device, VkDescriptorSetLayout set);

// From a pool of its own. The bindings are written from 0 on.
VkDescriptorSet descriptorSet(Device& device, VkDescriptorSetLayout layout, const std::vector<Binding>& bindings = {});
void writeDescriptor(Device& device, VkDescriptorSet set, uint32_t number, const Binding& binding);

}  // namespace vkscope::scenes
