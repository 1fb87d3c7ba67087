#include "replay/device/sample_pipeline.h"

#include "replay/api/formats.h"
#include "shaders/kCoverTarget.h"
#include "shaders/kReadFloats.h"
#include "shaders/kReadIntegers.h"
#include "shaders/kWriteDepth.h"
#include "shaders/kWriteFloats.h"
#include "shaders/kWriteIntegers.h"
#include "shaders/kWriteStencil.h"

namespace vkscope::device {
namespace {

using Code = std::span<const uint32_t>;

constexpr uint32_t kReadGroupSide = 8;
constexpr uint32_t kEveryStencilBit = 0xff;

Code fragmentShaderOf(const SamplePipeline::Subject& subject) {
  if (subject.aspect == VK_IMAGE_ASPECT_DEPTH_BIT) return kWriteDepth;
  if (subject.aspect == VK_IMAGE_ASPECT_STENCIL_BIT) return kWriteStencil;
  return subject.packing == Packing::Integers ? Code(kWriteIntegers) : Code(kWriteFloats);
}

}  // namespace

SamplePipeline::SamplePipeline(OwnObjects& objects, const Subject& subject)
    : objects_(objects),
      subject_(subject),
      stage_(subject.writes ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_COMPUTE_BIT) {
  const VkImageViewCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
      .image = subject.image,
      .viewType = VK_IMAGE_VIEW_TYPE_2D,
      .format = subject.info.format,
      .subresourceRange = {subject.writes ? api::aspectsOf(subject.info.format) : subject.aspect, 0, 1, 0, 1}};
  auto* const view = objects.make<VkImageView, api::CreateImageView, api::DestroyImageView>(&info);
  makeSet(view);
  if (subject.writes) {
    makeRenderPass(view);
    makeGraphicsPipeline();
  } else {
    makeComputePipeline();
  }
}

void SamplePipeline::makeSet(VkImageView view) {
  const uint32_t count = subject_.writes ? 1 : 2;
  const std::array<VkDescriptorSetLayoutBinding, 2> bindings{
      {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, stage_}, {1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, stage_}}};
  const VkDescriptorSetLayoutCreateInfo shape{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count,
                                              bindings.data()};
  auto* const setLayout =
      objects_.make<VkDescriptorSetLayout, api::CreateDescriptorSetLayout, api::DestroyDescriptorSetLayout>(&shape);
  const VkPushConstantRange constants{stage_, 0, sizeof(SampleBand)};
  const VkPipelineLayoutCreateInfo layout{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &setLayout, 1, &constants};
  layout_ = objects_.make<VkPipelineLayout, api::CreatePipelineLayout, api::DestroyPipelineLayout>(&layout);

  const std::array<VkDescriptorPoolSize, 2> sizes{{{bindings[0].descriptorType, 1}, {bindings[1].descriptorType, 1}}};
  const VkDescriptorPoolCreateInfo room{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count, sizes.data()};
  auto* const pool = objects_.make<VkDescriptorPool, api::CreateDescriptorPool, api::DestroyDescriptorPool>(&room);
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &setLayout};
  require(objects_.vk.call<api::AllocateDescriptorSets>(objects_.device, &one, &set_), "allocating a descriptor set");

  const VkDescriptorBufferInfo buffer{subject_.buffer, 0, subject_.bufferBytes};
  const VkDescriptorImageInfo image{VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL};
  for (uint32_t i = 0; i < count; ++i) {
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set_, i, 0, 1, bindings[i].descriptorType, &image, &buffer};
    objects_.vk.call<api::UpdateDescriptorSets>(objects_.device, 1U, &write, 0U, nullptr);
  }
}

VkPipelineShaderStageCreateInfo SamplePipeline::stageOf(VkShaderStageFlagBits stage, Code code) {
  const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(),
                                      code.data()};
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          .stage = stage,
          .module = objects_.make<VkShaderModule, api::CreateShaderModule, api::DestroyShaderModule>(&info),
          .pName = "main"};
}

void SamplePipeline::makeComputePipeline() {
  const Code code = subject_.packing == Packing::Integers ? Code(kReadIntegers) : Code(kReadFloats);
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = stageOf(VK_SHADER_STAGE_COMPUTE_BIT, code),
                                         .layout = layout_};
  pipeline_ =
      objects_.make<VkPipeline, api::CreateComputePipelines, api::DestroyPipeline>(VkPipelineCache{}, 1U, &info);
}

void SamplePipeline::makeRenderPass(VkImageView view) {
  const VkAttachmentDescription attachment{.format = subject_.info.format,
                                           .samples = subject_.info.samples,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
                                           .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                           .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
                                           .stencilStoreOp = VK_ATTACHMENT_STORE_OP_STORE,
                                           .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                           .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
  const VkAttachmentReference only{0, VK_IMAGE_LAYOUT_GENERAL};
  const bool color = subject_.aspect == VK_IMAGE_ASPECT_COLOR_BIT;
  const VkSubpassDescription subpass{.colorAttachmentCount = color ? 1U : 0U,
                                     .pColorAttachments = &only,
                                     .pDepthStencilAttachment = color ? nullptr : &only};
  const VkRenderPassCreateInfo pass{VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass};
  renderPass_ = objects_.make<VkRenderPass, api::CreateRenderPass, api::DestroyRenderPass>(&pass);
  const VkExtent3D extent = subject_.info.extent;
  const VkFramebufferCreateInfo target{
      VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, renderPass_, 1, &view, extent.width, extent.height, 1};
  framebuffer_ = objects_.make<VkFramebuffer, api::CreateFramebuffer, api::DestroyFramebuffer>(&target);
}

void SamplePipeline::makeGraphicsPipeline() {
  const std::array stages{stageOf(VK_SHADER_STAGE_VERTEX_BIT, kCoverTarget),
                          stageOf(VK_SHADER_STAGE_FRAGMENT_BIT, fragmentShaderOf(subject_))};
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                        nullptr, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport whole{.width = static_cast<float>(subject_.info.extent.width),
                         .height = static_cast<float>(subject_.info.extent.height),
                         .maxDepth = 1};
  const VkPipelineViewportStateCreateInfo viewport{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &whole, 1};
  const VkPipelineRasterizationStateCreateInfo rasterization{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr,
                                                     0, subject_.info.samples};
  const VkStencilOpState replace{.passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS};
  const VkPipelineDepthStencilStateCreateInfo tests{.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                    .depthTestEnable = subject_.aspect == VK_IMAGE_ASPECT_DEPTH_BIT,
                                                    .depthWriteEnable = subject_.aspect == VK_IMAGE_ASPECT_DEPTH_BIT,
                                                    .depthCompareOp = VK_COMPARE_OP_ALWAYS,
                                                    .stencilTestEnable = subject_.aspect == VK_IMAGE_ASPECT_STENCIL_BIT,
                                                    .front = replace,
                                                    .back = replace};
  const VkPipelineColorBlendAttachmentState everyChannel{.colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = subject_.aspect == VK_IMAGE_ASPECT_COLOR_BIT,
                                                  .pAttachments = &everyChannel};
  const std::array states{VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_STENCIL_WRITE_MASK,
                          VK_DYNAMIC_STATE_STENCIL_REFERENCE};
  const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                 states.size(), states.data()};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .stageCount = stages.size(),
                                          .pStages = stages.data(),
                                          .pVertexInputState = &input,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &viewport,
                                          .pRasterizationState = &rasterization,
                                          .pMultisampleState = &samples,
                                          .pDepthStencilState = &tests,
                                          .pColorBlendState = &blend,
                                          .pDynamicState = &dynamic,
                                          .layout = layout_,
                                          .renderPass = renderPass_};
  pipeline_ =
      objects_.make<VkPipeline, api::CreateGraphicsPipelines, api::DestroyPipeline>(VkPipelineCache{}, 1U, &info);
}

void SamplePipeline::record(VkCommandBuffer commands, SampleBand band) const {
  const Functions& vk = objects_.vk;
  const VkPipelineBindPoint point = subject_.writes ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
  const auto push = [&] {
    vk.call<api::CmdPushConstants>(commands, layout_, stage_, 0U, uint32_t{sizeof band}, &band);
  };
  vk.call<api::CmdBindPipeline>(commands, point, pipeline_);
  vk.call<api::CmdBindDescriptorSets>(commands, point, layout_, 0U, 1U, &set_, 0U, nullptr);
  if (!subject_.writes) {
    push();
    return vk.call<api::CmdDispatch>(commands, (band.width + kReadGroupSide - 1) / kReadGroupSide,
                                     (band.rows + kReadGroupSide - 1) / kReadGroupSide, 1U);
  }

  const VkRect2D area{{0, static_cast<int32_t>(band.top)}, {band.width, band.rows}};
  const VkRenderPassBeginInfo begin{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, renderPass_, framebuffer_, area};
  vk.call<api::CmdBeginRenderPass>(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  vk.call<api::CmdSetScissor>(commands, 0U, 1U, &area);
  // For stencil, the first draw clears the sample, and each of the others sets one bit.
  const uint32_t last = subject_.aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? kEveryStencilBit : 0;
  for (band.stencilBit = 0; band.stencilBit <= last; band.stencilBit = std::max(band.stencilBit * 2, 1U)) {
    constexpr VkStencilFaceFlags kFaces = VK_STENCIL_FACE_FRONT_AND_BACK;
    vk.call<api::CmdSetStencilWriteMask>(commands, kFaces, band.stencilBit ? band.stencilBit : kEveryStencilBit);
    vk.call<api::CmdSetStencilReference>(commands, kFaces, band.stencilBit);
    push();
    vk.call<api::CmdDraw>(commands, 3U, 1U, 0U, 0U);
  }
  vk.call<api::CmdEndRenderPass>(commands);
}

}  // namespace vkscope::device
