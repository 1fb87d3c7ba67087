// The specification's rules for members that are ignored, and so may hold garbage. generator/exceptions.py lists them.

#include <algorithm>

#include "replay/api/record.h"
#include "replay/api/structures.h"

namespace vkscope::api {
namespace {

template <class Info>
void dropQueueFamilies(Info& info, VkSharingMode mode) {
  if (mode == VK_SHARING_MODE_CONCURRENT) return;
  info.queueFamilyIndexCount = 0;
  info.pQueueFamilyIndices = nullptr;
}

const VkGraphicsPipelineCreateInfo* enclosingPipeline(const Frame& frame) {
  for (const Frame* outer = frame.parent; outer; outer = outer->parent)
    if (outer->type->structureType == VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO)
      return &outer->as<VkGraphicsPipelineCreateInfo>();
  return nullptr;
}

bool isDynamic(const VkGraphicsPipelineCreateInfo* pipeline, VkDynamicState state) {
  if (!pipeline || !pipeline->pDynamicState) return false;
  const auto states = items(pipeline->pDynamicState->pDynamicStates, pipeline->pDynamicState->dynamicStateCount);
  return std::ranges::find(states, state) != states.end();
}

uint64_t flagsOf(const VkGraphicsPipelineCreateInfo& info) {
#ifdef VK_KHR_maintenance5
  if (const auto* wide = findChained<VkPipelineCreateFlags2CreateInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
    return wide->flags;
#endif
  return info.flags;
}

// The subsets of state that a pipeline's create info must give.
struct Subsets {
  bool vertexInput = true;
  bool preRasterization = true;
  bool fragmentShader = true;
  bool fragmentOutput = true;
  bool discards = false;
  VkShaderStageFlags stages = 0;
};

Subsets subsetsOf(const VkGraphicsPipelineCreateInfo& info) {
  Subsets has;
  const auto* library = findChained<VkGraphicsPipelineLibraryCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
  const auto* linked =
      findChained<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
  if (library || (linked && linked->libraryCount) || (flagsOf(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)) {
    const VkGraphicsPipelineLibraryFlagsEXT flags = library ? library->flags : 0;
    has.vertexInput = flags & VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
    has.preRasterization = flags & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
    has.fragmentShader = flags & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
    has.fragmentOutput = flags & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
  }
  if (!has.preRasterization) return has;

  for (const auto& stage : items(info.pStages, info.stageCount)) has.stages |= stage.stage;
  if (has.stages & VK_SHADER_STAGE_MESH_BIT_EXT) has.vertexInput = false;
  has.discards = info.pRasterizationState && info.pRasterizationState->rasterizerDiscardEnable &&
                 !isDynamic(&info, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
  if (has.discards) has.fragmentShader = has.fragmentOutput = false;
  return has;
}

bool givesAttachmentFormats(const VkGraphicsPipelineCreateInfo* pipeline) {
  return !pipeline || (!pipeline->renderPass && subsetsOf(*pipeline).fragmentOutput);
}

Translator::SubpassUse attachmentsOf(const VkGraphicsPipelineCreateInfo& info, const Subsets& has,
                                     Translator& translator) {
  if (info.renderPass) return translator.subpassUse(info.renderPass, info.subpass);
  // A fragment shader library cannot know the formats, so it must give its depth and stencil state.
  if (!has.fragmentOutput) return {};
  const auto* formats =
      findChained<VkPipelineRenderingCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  if (!formats) return {false, false};
  return {formats->colorAttachmentCount != 0, formats->depthAttachmentFormat != VK_FORMAT_UNDEFINED ||
                                                  formats->stencilAttachmentFormat != VK_FORMAT_UNDEFINED};
}

}  // namespace

void dropIgnored(VkBufferCreateInfo& info, const Frame&, Translator&) { dropQueueFamilies(info, info.sharingMode); }
void dropIgnored(VkImageCreateInfo& info, const Frame&, Translator&) { dropQueueFamilies(info, info.sharingMode); }

void dropIgnored(VkPhysicalDeviceImageDrmFormatModifierInfoEXT& info, const Frame&, Translator&) {
  dropQueueFamilies(info, info.sharingMode);
}

void dropIgnored(VkSwapchainCreateInfoKHR& info, const Frame&, Translator&) {
  dropQueueFamilies(info, info.imageSharingMode);
}

void dropIgnored(VkImageCompressionControlEXT& info, const Frame&, Translator&) {
  if (!(info.flags & VK_IMAGE_COMPRESSION_FIXED_RATE_EXPLICIT_EXT)) info.pFixedRateFlags = nullptr;
}

void dropIgnored(VkFramebufferCreateInfo& info, const Frame&, Translator&) {
  if (info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) info.pAttachments = nullptr;
}

void dropIgnored(VkRenderingAttachmentInfo& info, const Frame&, Translator&) {
  if (!info.imageView || info.resolveMode == VK_RESOLVE_MODE_NONE) info.resolveImageView = VK_NULL_HANDLE;
}

void dropIgnored(VkDescriptorSetLayoutBinding& binding, const Frame&, Translator&) {
  if (binding.descriptorType != VK_DESCRIPTOR_TYPE_SAMPLER &&
      binding.descriptorType != VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
    binding.pImmutableSamplers = nullptr;
}

void dropIgnored(VkWriteDescriptorSet& write, const Frame&, Translator&) {
  const DescriptorClass used = classOf(write.descriptorType);
  if (used != DescriptorClass::Image) write.pImageInfo = nullptr;
  if (used != DescriptorClass::Buffer) write.pBufferInfo = nullptr;
  if (used != DescriptorClass::TexelBuffer) write.pTexelBufferView = nullptr;
}

void dropIgnored(VkGraphicsPipelineCreateInfo& info, const Frame&, Translator& translator) {
  const Subsets has = subsetsOf(info);
  const Translator::SubpassUse uses = attachmentsOf(info, has, translator);

  if (!has.preRasterization && !has.fragmentShader) info.stageCount = 0;
  if (!has.vertexInput || isDynamic(&info, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT)) info.pVertexInputState = nullptr;
  if (!has.vertexInput) info.pInputAssemblyState = nullptr;
  if (!(has.stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)) info.pTessellationState = nullptr;
  if (!has.preRasterization || has.discards) info.pViewportState = nullptr;
  if (!has.preRasterization) info.pRasterizationState = nullptr;
  if (!has.fragmentShader && !has.fragmentOutput) info.pMultisampleState = nullptr;
  if (!has.fragmentShader || !uses.depthStencil) info.pDepthStencilState = nullptr;
  if (!has.fragmentOutput || !uses.color) info.pColorBlendState = nullptr;
}

void dropIgnored(VkPipelineViewportStateCreateInfo& info, const Frame& frame, Translator&) {
  const auto* pipeline = enclosingPipeline(frame);
  if (isDynamic(pipeline, VK_DYNAMIC_STATE_VIEWPORT) || isDynamic(pipeline, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT))
    info.pViewports = nullptr;
  if (isDynamic(pipeline, VK_DYNAMIC_STATE_SCISSOR) || isDynamic(pipeline, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT))
    info.pScissors = nullptr;
}

void dropIgnored(VkPipelineMultisampleStateCreateInfo& info, const Frame& frame, Translator&) {
  if (isDynamic(enclosingPipeline(frame), VK_DYNAMIC_STATE_SAMPLE_MASK_EXT)) info.pSampleMask = nullptr;
}

void dropIgnored(VkPipelineDiscardRectangleStateCreateInfoEXT& info, const Frame& frame, Translator&) {
  if (isDynamic(enclosingPipeline(frame), VK_DYNAMIC_STATE_DISCARD_RECTANGLE_EXT)) info.pDiscardRectangles = nullptr;
}

void dropIgnored(VkPipelineColorBlendStateCreateInfo& info, const Frame& frame, Translator&) {
  const auto* pipeline = enclosingPipeline(frame);
  if (isDynamic(pipeline, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT) &&
      isDynamic(pipeline, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT) &&
      isDynamic(pipeline, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT))
    info.pAttachments = nullptr;
}

void dropIgnored(VkPipelineRenderingCreateInfo& info, const Frame& frame, Translator&) {
  if (!givesAttachmentFormats(enclosingPipeline(frame))) info.colorAttachmentCount = 0;
}

#ifdef VK_EXT_custom_resolve
void dropIgnored(VkCustomResolveCreateInfoEXT& info, const Frame& frame, Translator&) {
  if (!givesAttachmentFormats(enclosingPipeline(frame))) info.colorAttachmentCount = 0;
}
#endif

}  // namespace vkscope::api
