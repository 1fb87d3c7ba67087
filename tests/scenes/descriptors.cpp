#include "tests/scenes/descriptors.h"

#include "replay/base/text.h"

namespace vkscope::scenes {

Binding storage(const Buffer& buffer, VkDeviceSize offset, VkDeviceSize size) {
  return {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .buffer = {buffer.handle, offset, size}};
}

Binding uniform(const Buffer& buffer, VkDeviceSize offset, VkDeviceSize size) {
  return {.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, .buffer = {buffer.handle, offset, size}};
}

Binding storage(const Image& image) {
  return {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .image = image, .layout = VK_IMAGE_LAYOUT_GENERAL};
}

Binding sampled(const Image& image) {
  return {.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
          .image = image,
          .layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
}

Binding input(const Image& image) {
  return {
      .type = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .image = image, .layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
}

VkSampler nearestSampler(Device& device) {
  return device.shared("sampler", [&] {
    return device.create(vkCreateSampler, vkDestroySampler,
                         {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = VK_LOD_CLAMP_NONE});
  });
}

VkDescriptorSetLayout setLayout(Device& device, std::vector<VkDescriptorSetLayoutBinding> bindings,
                                VkDescriptorSetLayoutCreateFlags flags) {
  for (VkDescriptorSetLayoutBinding& binding : bindings)
    if (!binding.stageFlags)
      binding.stageFlags = binding.descriptorType == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT ? VK_SHADER_STAGE_FRAGMENT_BIT
                                                                                         : VK_SHADER_STAGE_ALL;
  const ByteSpan bytes = bytesOf(bindings.data(), bindings.size());
  return device.shared(text("set {} ", flags).append(bytes.begin(), bytes.end()), [&] {
    return device.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                         {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                          .flags = flags,
                          .bindingCount = countOf(bindings),
                          .pBindings = bindings.data()});
  });
}

VkDescriptorSetLayout setLayoutFor(Device& device, const std::vector<Binding>& bindings) {
  std::vector<VkDescriptorSetLayoutBinding> numbered;
  numbered.reserve(bindings.size());
  for (const Binding& binding : bindings) numbered.push_back({countOf(numbered), binding.type, 1});
  return setLayout(device, numbered);
}

VkPipelineLayout pipelineLayout(Device& device, VkDescriptorSetLayout set) {
  return device.shared(text("layout {}", static_cast<void*>(set)), [&] {
    const VkPushConstantRange constants{VK_SHADER_STAGE_ALL, 0, 128};
    return device.create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                         {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                          .setLayoutCount = 1,
                          .pSetLayouts = &set,
                          .pushConstantRangeCount = 1,
                          .pPushConstantRanges = &constants});
  });
}

VkDescriptorSet descriptorSet(Device& device, VkDescriptorSetLayout layout, const std::vector<Binding>& bindings) {
  std::vector<VkDescriptorPoolSize> sizes;
  for (int type = VK_DESCRIPTOR_TYPE_SAMPLER; type <= VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT; ++type)
    sizes.push_back({static_cast<VkDescriptorType>(type), 16});
  const VkDescriptorSetAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = device.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = countOf(sizes),
                                       .pPoolSizes = sizes.data()}),
      .descriptorSetCount = 1,
      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  require(vkAllocateDescriptorSets(device.device(), &info, &set), "vkAllocateDescriptorSets");
  for (uint32_t number = 0; number < bindings.size(); ++number) writeDescriptor(device, set, number, bindings[number]);
  return set;
}

void writeDescriptor(Device& device, VkDescriptorSet set, uint32_t number, const Binding& binding) {
  VkDescriptorImageInfo image{.imageLayout = binding.layout};
  if (binding.image) image.imageView = binding.image->view;
  if (binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) image.sampler = nearestSampler(device);
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .dstBinding = number,
                                   .descriptorCount = 1,
                                   .descriptorType = binding.type,
                                   .pImageInfo = &image,
                                   .pBufferInfo = &binding.buffer};
  vkUpdateDescriptorSets(device.device(), 1, &write, 0, nullptr);
}

}  // namespace vkscope::scenes
