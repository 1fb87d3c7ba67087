#include "replay/engine/mask_pass.h"

#include <bit>

#include "replay/api/structures.h"
#include "replay/device/own_image.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using api::edit;
using api::findChained;
using api::items;

template <class Description>
Description kept(Description attachment) {
  attachment.loadOp = attachment.stencilLoadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
  attachment.storeOp = attachment.stencilStoreOp = VK_ATTACHMENT_STORE_OP_STORE;
  attachment.initialLayout = attachment.finalLayout;
  if constexpr (requires { attachment.pNext; })
    if (const auto* stencil = findChained<VkAttachmentDescriptionStencilLayout>(
            attachment.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT))
      edit(stencil->stencilInitialLayout) = stencil->stencilFinalLayout;
  return attachment;
}

}  // namespace

MaskPass::MaskPass(const BatchContext& context, model::NodeIndex draw, VkSampleCountFlagBits samples, uint32_t location)
    : context_(context), objects_(context.device.vk, context.device.handle) {
  const model::Model& model = context.model;
  const api::Record& begin = model.tree()[model.tree().renderPassAround(draw) + 1].call;
  const state::RenderPass pass = state::describeRenderPass(model, begin);
  const uint32_t index = state::beginInfoOf(begin) ? model.tree().subpassAt(draw) : 0;
  const state::Subpass& subpass = pass.subpasses.at(index);
  begin_.assign(begin, context.objects);
  info_.samples = samples;
  target_.viewMask = subpass.viewMask;
  target_.colors.resize(location, VK_FORMAT_UNDEFINED);
  target_.colors.push_back(kFormat);
  const auto formatOf = [&](state::Subpass::Slot slot) {
    return slot ? model.image(pass.attachments[*slot].image)->format : VK_FORMAT_UNDEFINED;
  };
  target_.depth = formatOf(subpass.depth);
  target_.stencil = formatOf(subpass.stencil);

  const VkRenderPassBeginInfo* info = state::beginInfoOf(begin);
  if (!info) {
    prepareRendering(*begin_.as<api::CmdBeginRendering>().pRenderingInfo);
    return;
  }
  api::RecordCopy creation(model.find(api::idOf(info->renderPass))->creation, context.objects);
  adaptCreation(creation, context.device);
  makeRenderPass(creation.record().get<api::CreateRenderPass>(), index);
  makeRenderPass(creation.record().get<api::CreateRenderPass2>(), index);
  const api::RecordCopy framebuffer(model.find(api::idOf(info->framebuffer))->creation, context.objects);
  prepareRenderPass(*state::beginInfoOf(begin_.record()),
                    *framebuffer.record().as<api::CreateFramebuffer>().pCreateInfo);
}

void MaskPass::prepareRendering(const VkRenderingInfo& program) {
  const auto [offset, extent] = program.renderArea;
  makeMask({offset.x + extent.width, offset.y + extent.height}, program.layerCount);
  colors_.resize(target_.colors.size(), {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO});
  colors_.back().imageView = view_;
  colors_.back().imageLayout = VK_IMAGE_LAYOUT_GENERAL;

  VkRenderingInfo& info = edit(program);
  info.pNext = nullptr;
  info.flags = 0;
  info.colorAttachmentCount = static_cast<uint32_t>(colors_.size());
  info.pColorAttachments = colors_.data();
  for (const VkRenderingAttachmentInfo* each : {info.pDepthAttachment, info.pStencilAttachment})
    if (each) edit(*each) = {each->sType, nullptr, each->imageView, each->imageLayout};
}

// It has all of the program's attachments, so that those of the subpass keep their numbers.
template <class Call>
void MaskPass::makeRenderPass(const Call* program, uint32_t subpass) {
  if (!program) return;
  auto info = *program->pCreateInfo;
  auto only = info.pSubpasses[subpass];
  std::vector<std::remove_cvref_t<decltype(*info.pAttachments)>> attachments;
  for (const auto& each : items(info.pAttachments, info.attachmentCount)) attachments.push_back(kept(each));
  auto& mask = attachments.emplace_back();
  mask.format = kFormat;
  mask.samples = info_.samples;
  mask.initialLayout = mask.finalLayout = VK_IMAGE_LAYOUT_GENERAL;
  std::vector<std::remove_cvref_t<decltype(*only.pColorAttachments)>> colors(target_.colors.size());
  for (auto& color : colors) {
    color.attachment = &color == &colors.back() ? info.attachmentCount : VK_ATTACHMENT_UNUSED;
    color.layout = VK_IMAGE_LAYOUT_GENERAL;
  }

  const VkRenderPassMultiviewCreateInfo views{VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, nullptr, 1,
                                              &target_.viewMask};
  info.pNext = nullptr;
  if constexpr (requires { only.pNext; }) {
    mask.sType = VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2;
    for (auto& color : colors) color.sType = VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2;
    only.pNext = nullptr;
    info.correlatedViewMaskCount = 0;
  } else if (target_.viewMask) {
    info.pNext = &views;
  }
  only.colorAttachmentCount = static_cast<uint32_t>(colors.size());
  only.pColorAttachments = colors.data();
  only.pResolveAttachments = nullptr;
  only.preserveAttachmentCount = 0;

  // They put the changes of layout in order with the work around the pass.
  std::array<std::remove_cvref_t<decltype(*info.pDependencies)>, 2> dependencies{};
  for (auto& each : dependencies) {
    if constexpr (requires { each.sType; }) each.sType = VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2;
    const bool enters = &each == dependencies.data();
    (enters ? each.srcSubpass : each.dstSubpass) = VK_SUBPASS_EXTERNAL;
    each.srcStageMask = enters ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT;
    each.dstStageMask = enters ? VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT : VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    each.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
    each.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  }
  info.attachmentCount = static_cast<uint32_t>(attachments.size());
  info.pAttachments = attachments.data();
  info.subpassCount = 1;
  info.pSubpasses = &only;
  info.dependencyCount = dependencies.size();
  info.pDependencies = dependencies.data();
  target_.renderPass = objects_.make<VkRenderPass, Call, api::DestroyRenderPass>(&info);
}

void MaskPass::prepareRenderPass(const VkRenderPassBeginInfo& program, const VkFramebufferCreateInfo& framebuffer) {
  makeMask({framebuffer.width, framebuffer.height}, framebuffer.layers);
  const auto* given =
      findChained<VkRenderPassAttachmentBeginInfo>(program.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  const auto own = given && given->attachmentCount ? items(given->pAttachments, given->attachmentCount)
                                                   : items(framebuffer.pAttachments, framebuffer.attachmentCount);
  std::vector<VkImageView> views(own.begin(), own.end());
  views.push_back(view_);
  const VkFramebufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                     .renderPass = target_.renderPass,
                                     .attachmentCount = static_cast<uint32_t>(views.size()),
                                     .pAttachments = views.data(),
                                     .width = framebuffer.width,
                                     .height = framebuffer.height,
                                     .layers = framebuffer.layers};
  framebuffer_ = objects_.make<VkFramebuffer, api::CreateFramebuffer, api::DestroyFramebuffer>(&info);
}

void MaskPass::makeMask(VkExtent2D extent, uint32_t layers) {
  info_ = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .imageType = VK_IMAGE_TYPE_2D,
      .format = kFormat,
      .extent = {extent.width, extent.height, 1},
      .mipLevels = 1,
      .arrayLayers = target_.viewMask ? static_cast<uint32_t>(std::bit_width(target_.viewMask)) : layers,
      .samples = info_.samples,
      .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  image_ = device::makeOwnImage(objects_, context_.device.memory, info_);
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image_,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                                   .format = kFormat,
                                   .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, info_.arrayLayers}};
  view_ = objects_.make<VkImageView, api::CreateImageView, api::DestroyImageView>(&view);
}

// The mask is cleared apart from the pass, whose render area may be smaller.
void MaskPass::record(VkCommandBuffer commands, const std::function<void()>& inside) const {
  const device::Functions& vk = objects_.vk;
  const state::Layouts fresh(info_.arrayLayers, VK_IMAGE_LAYOUT_UNDEFINED);
  context_.device.transfer->changeLayouts(commands, {image_, info_, fresh},
                                          state::Layouts(fresh.size(), VK_IMAGE_LAYOUT_GENERAL));
  const VkClearColorValue zeros{};
  const VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, info_.arrayLayers};
  vk.call<api::CmdClearColorImage>(commands, image_, VK_IMAGE_LAYOUT_GENERAL, &zeros, 1U, &whole);
  device::fullBarrier(vk, commands);

  if (!target_.renderPass) {
    vk.call<api::CmdBeginRendering>(commands, begin_.record().as<api::CmdBeginRendering>().pRenderingInfo);
    inside();
    return vk.call<api::CmdEndRendering>(commands);
  }
  const VkRenderPassBeginInfo begin{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, target_.renderPass, framebuffer_,
                                    state::beginInfoOf(begin_.record())->renderArea};
  vk.call<api::CmdBeginRenderPass>(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  inside();
  vk.call<api::CmdEndRenderPass>(commands);
}

Bytes MaskPass::read(uint32_t layer) const {
  const state::Layouts layouts(info_.arrayLayers, VK_IMAGE_LAYOUT_GENERAL);
  return context_.device.transfer->read({image_, info_, layouts}, {VK_IMAGE_ASPECT_COLOR_BIT, 0, layer});
}

}  // namespace vkscope::engine
