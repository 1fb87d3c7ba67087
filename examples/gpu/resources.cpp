#include "gpu/resources.h"

namespace gpu {

Buffer createBuffer(Device& device, const std::string& name, VkDeviceSize size, VkBufferUsageFlags usage,
                    Memory memory) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
  Buffer buffer{.handle = device.create(vkCreateBuffer, vkDestroyBuffer, VK_OBJECT_TYPE_BUFFER, info, name),
                .size = size};

  VkMemoryPropertyFlags required = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkMemoryPropertyFlags preferred = memory == Memory::Readback ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : 0;
  if (memory == Memory::Device) {
    required = 0;
    preferred = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  }
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device.handle(), buffer.handle, &needs);
  VkDeviceMemory allocation = device.allocate(needs, required, preferred, name);
  check(vkBindBufferMemory(device.handle(), buffer.handle, allocation, 0), "bind " + name);
  if (memory != Memory::Device)
    check(vkMapMemory(device.handle(), allocation, 0, VK_WHOLE_SIZE, 0, &buffer.mapped), "map " + name);
  return buffer;
}

Image createImage(Device& device, const std::string& name, VkFormat format, VkExtent2D extent,
                  VkImageUsageFlags usage) {
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format,
                               .extent = {extent.width, extent.height, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = usage};
  const bool depth = (usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT) != 0;
  Image image{.handle = device.create(vkCreateImage, vkDestroyImage, VK_OBJECT_TYPE_IMAGE, info, name),
              .format = format,
              .extent = extent,
              .aspect = depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT};

  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device.handle(), image.handle, &needs);
  VkDeviceMemory allocation = device.allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, name);
  check(vkBindImageMemory(device.handle(), image.handle, allocation, 0), "bind " + name);

  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image.handle,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = format,
                                   .subresourceRange = {image.aspect, 0, 1, 0, 1}};
  image.view = device.create(vkCreateImageView, vkDestroyImageView, VK_OBJECT_TYPE_IMAGE_VIEW, view, name + " view");
  return image;
}

VkSampler createSampler(Device& device, const std::string& name, VkFilter filter, VkSamplerAddressMode wrap,
                        VkCompareOp compare) {
  const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                 .magFilter = filter,
                                 .minFilter = filter,
                                 .addressModeU = wrap,
                                 .addressModeV = wrap,
                                 .addressModeW = wrap,
                                 .compareEnable = compare == VK_COMPARE_OP_NEVER ? VK_FALSE : VK_TRUE,
                                 .compareOp = compare};
  return device.create(vkCreateSampler, vkDestroySampler, VK_OBJECT_TYPE_SAMPLER, info, name);
}

}  // namespace gpu
