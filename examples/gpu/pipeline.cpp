#include "gpu/pipeline.h"

#include <array>

namespace gpu {
namespace {

VkPipelineShaderStageCreateInfo createStage(Device& device, const Shader& shader, VkShaderStageFlagBits stage) {
  const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = shader.words.size_bytes(),
                                      .pCode = shader.words.data()};
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          .stage = stage,
          .module = device.create(vkCreateShaderModule, vkDestroyShaderModule, VK_OBJECT_TYPE_SHADER_MODULE, info,
                                  shader.file),
          .pName = "main"};
}

VkPipelineLayout createLayout(Device& device, const std::string& name, const std::vector<VkDescriptorSetLayout>& sets,
                              VkShaderStageFlags stages, uint32_t pushBytes) {
  const VkPushConstantRange range{stages, 0, pushBytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = static_cast<uint32_t>(sets.size()),
                                        .pSetLayouts = sets.data(),
                                        .pushConstantRangeCount = pushBytes > 0 ? 1U : 0U,
                                        .pPushConstantRanges = &range};
  return device.create(vkCreatePipelineLayout, vkDestroyPipelineLayout, VK_OBJECT_TYPE_PIPELINE_LAYOUT, info,
                       name + " pipeline layout");
}

}  // namespace

Pipeline createGraphicsPipeline(Device& device, const std::string& name, const GraphicsDescription& description) {
  Pipeline pipeline{.bindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS,
                    .stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT};
  pipeline.layout = createLayout(device, name, description.sets, pipeline.stages, description.pushBytes);

  std::vector stages{createStage(device, description.vertex, VK_SHADER_STAGE_VERTEX_BIT)};
  if (!description.fragment.words.empty())
    stages.push_back(createStage(device, description.fragment, VK_SHADER_STAGE_FRAGMENT_BIT));

  const VkVertexInputBindingDescription binding{0, description.vertexStride, VK_VERTEX_INPUT_RATE_VERTEX};
  const VkPipelineVertexInputStateCreateInfo input{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = description.attributes.empty() ? 0U : 1U,
      .pVertexBindingDescriptions = &binding,
      .vertexAttributeDescriptionCount = static_cast<uint32_t>(description.attributes.size()),
      .pVertexAttributeDescriptions = description.attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .cullMode = description.cull,
      .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const bool testsDepth = description.depth != VK_FORMAT_UNDEFINED;
  const VkPipelineDepthStencilStateCreateInfo depth{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = testsDepth ? VK_TRUE : VK_FALSE,
      .depthWriteEnable = testsDepth && !description.additive ? VK_TRUE : VK_FALSE,
      .depthCompareOp = VK_COMPARE_OP_GREATER};

  const auto colourCount = static_cast<uint32_t>(description.colours.size());
  const std::vector blends(colourCount, VkPipelineColorBlendAttachmentState{
                                            .blendEnable = description.additive ? VK_TRUE : VK_FALSE,
                                            .srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                            .dstColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                            .srcAlphaBlendFactor = VK_BLEND_FACTOR_ZERO,
                                            .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
                                            .colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
                                                              VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT});
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = colourCount,
                                                  .pAttachments = blends.data()};
  const std::array dynamicStates{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  const VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                 .dynamicStateCount = dynamicStates.size(),
                                                 .pDynamicStates = dynamicStates.data()};
  const VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                .colorAttachmentCount = colourCount,
                                                .pColorAttachmentFormats = description.colours.data(),
                                                .depthAttachmentFormat = description.depth};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = &rendering,
                                          .stageCount = static_cast<uint32_t>(stages.size()),
                                          .pStages = stages.data(),
                                          .pVertexInputState = &input,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &viewport,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pDepthStencilState = &depth,
                                          .pColorBlendState = &blend,
                                          .pDynamicState = &dynamic,
                                          .layout = pipeline.layout};
  check(vkCreateGraphicsPipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle),
        "create the pipeline " + name);
  device.adopt(pipeline.handle, vkDestroyPipeline, VK_OBJECT_TYPE_PIPELINE, name + " pipeline");
  return pipeline;
}

Pipeline createComputePipeline(Device& device, const std::string& name, const Shader& shader,
                               const std::vector<VkDescriptorSetLayout>& sets, uint32_t pushBytes) {
  Pipeline pipeline{.bindPoint = VK_PIPELINE_BIND_POINT_COMPUTE, .stages = VK_SHADER_STAGE_COMPUTE_BIT};
  pipeline.layout = createLayout(device, name, sets, pipeline.stages, pushBytes);
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = createStage(device, shader, VK_SHADER_STAGE_COMPUTE_BIT),
                                         .layout = pipeline.layout};
  check(vkCreateComputePipelines(device.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle),
        "create the pipeline " + name);
  device.adopt(pipeline.handle, vkDestroyPipeline, VK_OBJECT_TYPE_PIPELINE, name + " pipeline");
  return pipeline;
}

}  // namespace gpu
