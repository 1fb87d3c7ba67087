// Compute pipelines, and graphics pipelines for dynamic rendering, from short descriptions.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpu/device.h"

namespace gpu {

struct Shader {
  const char* file = nullptr;
  std::span<const uint32_t> words;
};

struct Pipeline {
  VkPipeline handle = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipelineBindPoint bindPoint{};
  VkShaderStageFlags stages = 0;  // All of them see the push constants.
};

// Triangle lists, with a dynamic viewport and scissor. Depth is reversed: nearer is greater.
struct GraphicsDescription {
  Shader vertex;
  Shader fragment;  // Empty for a depth-only pipeline.
  std::vector<VkDescriptorSetLayout> sets;
  uint32_t pushBytes = 0;
  uint32_t vertexStride = 0;
  std::vector<VkVertexInputAttributeDescription> attributes;
  VkCullModeFlags cull = VK_CULL_MODE_NONE;
  std::vector<VkFormat> colours;
  VkFormat depth = VK_FORMAT_UNDEFINED;
  bool additive = false;  // Adds to the colour attachment, and tests depth without writing it.
};

Pipeline createGraphicsPipeline(Device& device, const std::string& name, const GraphicsDescription& description);

Pipeline createComputePipeline(Device& device, const std::string& name, const Shader& shader,
                               const std::vector<VkDescriptorSetLayout>& sets, uint32_t pushBytes = 0);

}  // namespace gpu
