// Named buffers, images and samplers. The device owns them; these structs only describe them.
#pragma once

#include <cstdint>
#include <string>

#include "gpu/device.h"

namespace gpu {

enum class Memory : uint8_t {
  Device,    // Not mapped.
  Upload,    // Coherent and always mapped, for the host to write.
  Readback,  // Coherent and always mapped, for the host to read.
};

struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceSize size = 0;
  void* mapped = nullptr;
};

// A way of touching a resource: one side of a barrier.
struct Use {
  VkPipelineStageFlags2 stages = VK_PIPELINE_STAGE_2_NONE;
  VkAccessFlags2 access = VK_ACCESS_2_NONE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;

  bool operator==(const Use&) const = default;
};

// Two-dimensional, with one level and one layer.
struct Image {
  VkImage handle = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkExtent2D extent{};
  VkImageAspectFlags aspect = 0;
  Use lastUse;  // By the commands recorded so far, so buffers must be submitted in the order they were recorded.
};

Buffer createBuffer(Device& device, const std::string& name, VkDeviceSize size, VkBufferUsageFlags usage,
                    Memory memory = Memory::Device);

Image createImage(Device& device, const std::string& name, VkFormat format, VkExtent2D extent, VkImageUsageFlags usage);

// With a `compare` other than NEVER, it is a shadow sampler.
VkSampler createSampler(Device& device, const std::string& name, VkFilter filter, VkSamplerAddressMode wrap,
                        VkCompareOp compare = VK_COMPARE_OP_NEVER);

}  // namespace gpu
