#include "replay/engine/state_needs.h"

#include <algorithm>

#include "replay/api/formats.h"
#include "replay/api/structures.h"
#include "replay/engine/descriptor_needs.h"
#include "replay/engine/shader_needs.h"

namespace vkscope::engine {
namespace {

using api::findChained;
using api::idOf;
using api::items;

void addAttachment(Needs& needs, VkFormat format) {
  if (!api::findFormat(format)) return;
  const bool color = api::aspectsOf(format) & VK_IMAGE_ASPECT_COLOR_BIT;
  const VkFormatFeatureFlags feature =
      color ? VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT : VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
  needs.format({format, feature});
}

template <class Info>
void addRenderPass(Needs& needs, const Info& info) {
  for (const auto& attachment : items(info.pAttachments, info.attachmentCount)) addAttachment(needs, attachment.format);
}

void addRendering(Needs& needs, const state::Objects& objects, const VkRenderingInfo& info) {
  needs.limit("maxFramebufferWidth", double(info.renderArea.offset.x) + info.renderArea.extent.width);
  needs.limit("maxFramebufferHeight", double(info.renderArea.offset.y) + info.renderArea.extent.height);
  for (const auto attachments : {items(info.pColorAttachments, info.colorAttachmentCount),
                                 items(info.pDepthAttachment, 1), items(info.pStencilAttachment, 1)})
    for (const VkRenderingAttachmentInfo& attachment : attachments)
      if (const auto* view = objects.imageView(idOf(attachment.imageView))) addAttachment(needs, view->format);
}

template <class Info>
void addColorFormats(std::vector<VkFormat>& formats, const Info* pass, uint32_t subpass) {
  if (!pass || subpass >= pass->subpassCount) return;
  const auto attachments = items(pass->pAttachments, pass->attachmentCount);
  for (const auto& color :
       items(pass->pSubpasses[subpass].pColorAttachments, pass->pSubpasses[subpass].colorAttachmentCount))
    formats.push_back(color.attachment < attachments.size() ? attachments[color.attachment].format
                                                            : VK_FORMAT_UNDEFINED);
}

void addBlending(Needs& needs, const state::Objects& objects, const VkGraphicsPipelineCreateInfo& info) {
  if (!info.pColorBlendState) return;
  std::vector<VkFormat> formats;
  addColorFormats(formats, objects.infoOf<api::CreateRenderPass>(info.renderPass), info.subpass);
  addColorFormats(formats, objects.infoOf<api::CreateRenderPass2>(info.renderPass), info.subpass);
  const auto* rendering =
      findChained<VkPipelineRenderingCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  if (rendering && !info.renderPass)
    std::ranges::copy(items(rendering->pColorAttachmentFormats, rendering->colorAttachmentCount),
                      std::back_inserter(formats));

  const auto blends = items(info.pColorBlendState->pAttachments, info.pColorBlendState->attachmentCount);
  for (size_t i = 0; i < blends.size(); ++i) {
    if (std::memcmp(&blends[i], blends.data(), sizeof blends[i]) != 0) needs.anyOf({"independentBlend"});
    if (blends[i].blendEnable && i < formats.size())
      needs.format({formats[i], VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT});
  }
}

void addRestart(Needs& needs, const VkPipelineInputAssemblyStateCreateInfo& info) {
  if (!info.primitiveRestartEnable) return;
  if (info.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST)
    needs.anyOf({"primitiveTopologyPatchListRestart"});
  else if (api::valueName("VkPrimitiveTopology", info.topology).find("_LIST") != std::string::npos)
    needs.anyOf({"primitiveTopologyListRestart"});
}

template <class Blit>
void addBlit(Needs& needs, const state::Objects& objects, const Blit& blit) {
  const auto add = [&](VkImage image, VkFormatFeatureFlags feature) {
    if (const VkImageCreateInfo* info = objects.image(idOf(image)))
      needs.format({info->format, feature, info->tiling == VK_IMAGE_TILING_LINEAR});
  };
  add(blit.srcImage, VK_FORMAT_FEATURE_BLIT_SRC_BIT);
  add(blit.dstImage, VK_FORMAT_FEATURE_BLIT_DST_BIT);
  if (blit.filter == VK_FILTER_LINEAR) add(blit.srcImage, VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT);
}

template <class Info>
std::span<const uint32_t> wordsOfModule(const Info& info) {
  return items(static_cast<const uint32_t*>(info.pCode), info.codeSize / sizeof(uint32_t));
}

void addStage(Needs& needs, const state::Objects& objects, const VkPipelineShaderStageCreateInfo& stage) {
  const auto* module =
      stage.module ? objects.infoOf<api::CreateShaderModule>(stage.module)
                   : findChained<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  if (module)
    addShaderNeeds(needs, {wordsOfModule(*module), stage.stage, api::textOf(stage.pName), stage.pSpecializationInfo});
}

}  // namespace

void addStructureNeeds(Needs& needs, const state::Objects& objects, const api::Frame& frame) {
  switch (frame.type->structureType) {
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO: return addRenderPass(needs, frame.as<VkRenderPassCreateInfo>());
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2: return addRenderPass(needs, frame.as<VkRenderPassCreateInfo2>());
    case VK_STRUCTURE_TYPE_RENDERING_INFO: return addRendering(needs, objects, frame.as<VkRenderingInfo>());
    case VK_STRUCTURE_TYPE_BLIT_IMAGE_INFO_2: return addBlit(needs, objects, frame.as<VkBlitImageInfo2>());
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO:
      return addBlending(needs, objects, frame.as<VkGraphicsPipelineCreateInfo>());
    case VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO:
      return addRestart(needs, frame.as<VkPipelineInputAssemblyStateCreateInfo>());
    case VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO: {
      const auto& input = frame.as<VkPipelineVertexInputStateCreateInfo>();
      for (const auto& attribute : items(input.pVertexAttributeDescriptions, input.vertexAttributeDescriptionCount))
        needs.format({attribute.format, VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT});
      return;
    }
    case VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT:
      return needs.format(
          {frame.as<VkVertexInputAttributeDescription2EXT>().format, VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT});
    case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO:
      return addStage(needs, objects, frame.as<VkPipelineShaderStageCreateInfo>());
    case VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET: return addWriteNeeds(needs, objects, frame.as<VkWriteDescriptorSet>());
    case VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO:
      return addSetLayoutNeeds(needs, frame.as<VkDescriptorSetLayoutCreateInfo>());
    case VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO: {
      const auto& layout = frame.as<VkPipelineLayoutCreateInfo>();
      return addLayoutNeeds(needs, objects, items(layout.pSetLayouts, layout.setLayoutCount),
                            items(layout.pPushConstantRanges, layout.pushConstantRangeCount));
    }
#ifdef VK_EXT_shader_object
    case VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT: {
      const auto& shader = frame.as<VkShaderCreateInfoEXT>();
      addShaderNeeds(needs,
                     {wordsOfModule(shader), shader.stage, api::textOf(shader.pName), shader.pSpecializationInfo});
      return addLayoutNeeds(needs, objects, items(shader.pSetLayouts, shader.setLayoutCount),
                            items(shader.pPushConstantRanges, shader.pushConstantRangeCount));
    }
#endif
#ifdef VK_KHR_maintenance6
    case VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO_KHR: {
      const auto& bind = frame.as<VkBindDescriptorSetsInfoKHR>();
      return addOffsetNeeds(needs, objects, items(bind.pDescriptorSets, bind.descriptorSetCount),
                            items(bind.pDynamicOffsets, bind.dynamicOffsetCount));
    }
#endif
    default: return;
  }
}

void addCommandNeeds(Needs& needs, const state::Objects& objects, const api::Record& command) {
  if (const auto* blit = command.get<api::CmdBlitImage>()) addBlit(needs, objects, *blit);
  if (const auto* bind = command.get<api::CmdBindDescriptorSets>())
    addOffsetNeeds(needs, objects, items(bind->pDescriptorSets, bind->descriptorSetCount),
                   items(bind->pDynamicOffsets, bind->dynamicOffsetCount));
}

}  // namespace vkscope::engine
