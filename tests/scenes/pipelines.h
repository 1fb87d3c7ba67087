// Shaders from GLSL, and the pipelines that run them.
#pragma once

#include "tests/scenes/descriptors.h"

namespace vkscope::scenes {

// Runs glslang, once a process for each source. A source with no #version is 450. Throws with glslang's message.
const Words& compileGlsl(VkShaderStageFlagBits stage, const std::string& source);
VkShaderModule shaderModule(Device& device, VkShaderStageFlagBits stage, const std::string& source);
VkShaderModule shaderModule(Device& device, const Words& code);
// With a module of its own, and the entry point "main".
VkPipelineShaderStageCreateInfo shaderStage(Device& device, VkShaderStageFlagBits stage, const std::string& source);

struct Pipeline {
  VkPipeline handle = VK_NULL_HANDLE;
  VkPipelineBindPoint bindPoint = VK_PIPELINE_BIND_POINT_COMPUTE;
  VkPipelineLayout layout = VK_NULL_HANDLE;

  // Binds the pipeline and, where they are given, the set and the push constants.
  void bind(VkCommandBuffer commands, VkDescriptorSet set = VK_NULL_HANDLE, const Words& constants = {},
            const Words& dynamicOffsets = {}) const;
};

// The shader module is destroyed as soon as the pipeline is made, as most programs do.
Pipeline computePipeline(Device& device, const std::string& source, VkDescriptorSetLayout set);
// For code that is not from GLSL, or that a test has rewritten.
Pipeline computePipeline(Device& device, const Words& code, VkDescriptorSetLayout set);
// For another entry point, flags or specialisation constants. The stage's module stays.
Pipeline computePipeline(Device& device, const VkPipelineShaderStageCreateInfo& stage, VkDescriptorSetLayout set);

// The fixed state of a graphics pipeline, for a test to change before it is made.
struct GraphicsState {
  VkGraphicsPipelineCreateInfo info{};
  VkPipelineVertexInputStateCreateInfo vertexInput{};
  VkPipelineInputAssemblyStateCreateInfo inputAssembly{};
  VkPipelineRasterizationStateCreateInfo rasterization{};
  VkPipelineMultisampleStateCreateInfo multisample{};
  VkPipelineDepthStencilStateCreateInfo depthStencil{};
  std::vector<VkPipelineColorBlendAttachmentState> blend;
  std::vector<VkDynamicState> dynamic;  // The viewport and the scissor, to begin with.
};

// What a pipeline draws into: a subpass, or with no render pass, attachments of these formats.
struct Target {
  VkRenderPass renderPass = VK_NULL_HANDLE;
  uint32_t subpass = 0;
  std::vector<VkFormat> colors;
  VkFormat depth = VK_FORMAT_UNDEFINED;
  VkFormat stencil = VK_FORMAT_UNDEFINED;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
};

// Triangle lists with no culling or blending. With a depth attachment, the test is LESS and depth is written.
Pipeline graphicsPipeline(Device& device, const std::string& vertex, const std::string& fragment,
                          VkDescriptorSetLayout set, const Target& target,
                          const std::function<void(GraphicsState&)>& adjust = {});

}  // namespace vkscope::scenes
