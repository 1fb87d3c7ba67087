#include "replay/state/render_pass.h"

#include <bit>

#include "replay/api/structures.h"
#include "replay/state/read_only.h"

namespace vkscope::state {
namespace {

using api::CallId;
using api::findChained;
using api::items;

template <class Reference>
VkImageLayout layoutOf(const Reference& reference, [[maybe_unused]] VkImageAspectFlags aspect) {
  if constexpr (requires { reference.pNext; }) {
    const auto* own = findChained<VkAttachmentReferenceStencilLayout>(
        reference.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT);
    if (own && aspect == VK_IMAGE_ASPECT_STENCIL_BIT) return own->stencilLayout;
  }
  return reference.layout;
}

// How many layers of a view, from its first, a pass renders to without a gap.
uint32_t layersRendered(uint32_t viewMask, uint32_t layers) { return viewMask ? std::countr_one(viewMask) : layers; }

template <class Description>
void addAttachment(RenderPass& pass, const Description& description, uint32_t slot) {
  const VkImageAspectFlags aspects = api::aspectsOf(description.format);
  Attachment attachment{.range = {aspects & ~VkImageAspectFlags{VK_IMAGE_ASPECT_STENCIL_BIT}},
                        .loadOp = description.loadOp,
                        .storeOp = description.storeOp,
                        .initialLayout = description.initialLayout,
                        .finalLayout = description.finalLayout,
                        .slot = slot};
  if (attachment.range.aspectMask) pass.attachments.push_back(attachment);
  if (!(aspects & VK_IMAGE_ASPECT_STENCIL_BIT)) return;

  attachment.range.aspectMask = VK_IMAGE_ASPECT_STENCIL_BIT;
  attachment.loadOp = description.stencilLoadOp;
  attachment.storeOp = description.stencilStoreOp;
  if constexpr (requires { description.pNext; }) {
    if (const auto* own = findChained<VkAttachmentDescriptionStencilLayout>(
            description.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT)) {
      attachment.initialLayout = own->stencilInitialLayout;
      attachment.finalLayout = own->stencilFinalLayout;
    }
  }
  pass.attachments.push_back(attachment);
}

template <class Description>
void addSubpass(RenderPass& pass, const Description& description) {
  // Marks every aspect of the attachment as used, and gives the first of them that is among `aspects`.
  const auto use = [&](const auto& reference, bool writes, VkImageAspectFlags aspects = ~VkImageAspectFlags{0}) {
    Subpass::Slot found;
    for (size_t i = 0; i < pass.attachments.size(); ++i) {
      Attachment& attachment = pass.attachments[i];
      if (attachment.slot != reference.attachment) continue;
      if (!attachment.firstSubpass) attachment.firstSubpass = pass.subpasses.size();
      const VkImageAspectFlags aspect = attachment.range.aspectMask;
      attachment.written |= writes && !isReadOnly(layoutOf(reference, aspect), aspect);
      if (!found && (aspect & aspects)) found = i;
    }
    return found;
  };
  const auto resolveTo = [&](const auto& reference) {
    for (Attachment& attachment : pass.attachments) attachment.resolved |= attachment.slot == reference.attachment;
    return use(reference, true);
  };

  Subpass subpass;
  for (const auto& input : items(description.pInputAttachments, description.inputAttachmentCount)) use(input, false);
  for (const auto& color : items(description.pColorAttachments, description.colorAttachmentCount))
    subpass.colors.push_back(use(color, true));
  for (const auto& resolve : items(description.pResolveAttachments, description.colorAttachmentCount))
    subpass.resolves.push_back(resolveTo(resolve));
  if (description.pDepthStencilAttachment) {
    subpass.depth = use(*description.pDepthStencilAttachment, true, VK_IMAGE_ASPECT_DEPTH_BIT);
    subpass.stencil = use(*description.pDepthStencilAttachment, true, VK_IMAGE_ASPECT_STENCIL_BIT);
  }
  if constexpr (requires { description.pNext; }) {
    subpass.viewMask = description.viewMask;
    const auto* resolve = findChained<VkSubpassDescriptionDepthStencilResolve>(
        description.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
    if (resolve && resolve->pDepthStencilResolveAttachment) resolveTo(*resolve->pDepthStencilResolveAttachment);
  }
  pass.subpasses.push_back(subpass);
}

template <class Info>
RenderPass describeInfo(const Info& info) {
  RenderPass pass;
  for (uint32_t slot = 0; slot < info.attachmentCount; ++slot) addAttachment(pass, info.pAttachments[slot], slot);
  for (const auto& subpass : items(info.pSubpasses, info.subpassCount)) addSubpass(pass, subpass);
  if (const auto* views =
          findChained<VkRenderPassMultiviewCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO))
    for (size_t i = 0; i < std::min(items(views->pViewMasks, views->subpassCount).size(), pass.subpasses.size()); ++i)
      pass.subpasses[i].viewMask = views->pViewMasks[i];
  return pass;
}

// An attachment view's own aspects are ignored, so the attachment keeps the one it has.
void giveImage(Attachment& attachment, const Objects& objects, VkImageView view, VkRect2D area, uint32_t layers) {
  const VkImageViewCreateInfo* info = objects.imageView(api::idOf(view));
  const VkImageCreateInfo* image = info ? objects.image(api::idOf(info->image)) : nullptr;
  if (!image) return;
  const VkImageAspectFlags aspect = attachment.range.aspectMask;
  attachment.image = api::idOf(info->image);
  attachment.range = info->subresourceRange;
  attachment.range.levelCount = 1;
  if (aspect != VK_IMAGE_ASPECT_COLOR_BIT) attachment.range.aspectMask = aspect;

  const VkExtent3D extent = Subresources(*image).extentOf({attachment.range.aspectMask, attachment.range.baseMipLevel});
  const uint32_t viewLayers =
      std::min(attachment.range.layerCount, image->arrayLayers - attachment.range.baseArrayLayer);
  attachment.covered = area.offset.x == 0 && area.offset.y == 0 && area.extent.width >= extent.width &&
                       area.extent.height >= extent.height && extent.depth == 1 && layers >= viewLayers;
}

RenderPass describeDynamic(const Objects& objects, const VkRenderingInfo& info) {
  RenderPass pass{.resumes = (info.flags & VK_RENDERING_RESUMING_BIT) != 0,
                  .suspends = (info.flags & VK_RENDERING_SUSPENDING_BIT) != 0};
  const uint32_t layers = layersRendered(info.viewMask, info.layerCount);
  const auto add = [&](VkImageView view, Attachment attachment) -> Subpass::Slot {
    giveImage(attachment, objects, view, info.renderArea, layers);
    if (!attachment.image) return std::nullopt;
    attachment.firstSubpass = 0;
    pass.attachments.push_back(attachment);
    return pass.attachments.size() - 1;
  };
  const auto addTarget = [&](const VkRenderingAttachmentInfo& target, VkImageAspectFlags aspect) {
    return add(target.imageView, {.range = {aspect},
                                  .loadOp = target.loadOp,
                                  .storeOp = target.storeOp,
                                  .written = !isReadOnly(target.imageLayout, aspect)});
  };
  const auto addResolve = [&](const VkRenderingAttachmentInfo& target, VkImageAspectFlags aspect) {
    return add(target.resolveImageView,
               {.range = {aspect}, .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE, .written = true, .resolved = true});
  };

  Subpass subpass{.viewMask = info.viewMask};
  for (const auto& color : items(info.pColorAttachments, info.colorAttachmentCount)) {
    subpass.colors.push_back(addTarget(color, VK_IMAGE_ASPECT_COLOR_BIT));
    subpass.resolves.push_back(addResolve(color, VK_IMAGE_ASPECT_COLOR_BIT));
  }
  if (info.pDepthAttachment) {
    subpass.depth = addTarget(*info.pDepthAttachment, VK_IMAGE_ASPECT_DEPTH_BIT);
    addResolve(*info.pDepthAttachment, VK_IMAGE_ASPECT_DEPTH_BIT);
  }
  if (info.pStencilAttachment) {
    subpass.stencil = addTarget(*info.pStencilAttachment, VK_IMAGE_ASPECT_STENCIL_BIT);
    addResolve(*info.pStencilAttachment, VK_IMAGE_ASPECT_STENCIL_BIT);
  }
  const auto addMap = [&](const auto* map) {
    Attachment attachment{.range = {VK_IMAGE_ASPECT_COLOR_BIT}};
    if (map) giveImage(attachment, objects, map->imageView, info.renderArea, layers);
    if (attachment.image) pass.attachments.push_back(attachment);
  };
  addMap(findChained<VkRenderingFragmentShadingRateAttachmentInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR));
  addMap(findChained<VkRenderingFragmentDensityMapAttachmentInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_INFO_EXT));
  pass.subpasses.push_back(subpass);
  return pass;
}

}  // namespace

bool beginsRenderPass(CallId call) {
  return call == CallId::CmdBeginRenderPass || call == CallId::CmdBeginRenderPass2 || call == CallId::CmdBeginRendering;
}

bool endsRenderPass(CallId call) {
#ifdef VK_EXT_fragment_density_map_offset
  if (call == CallId::CmdEndRendering2EXT) return true;
#endif
  return call == CallId::CmdEndRenderPass || call == CallId::CmdEndRenderPass2 || call == CallId::CmdEndRendering;
}

bool beginsNextSubpass(CallId call) { return call == CallId::CmdNextSubpass || call == CallId::CmdNextSubpass2; }

const VkRenderPassBeginInfo* beginInfoOf(const api::Record& begin) {
  if (const auto* call = begin.get<api::CmdBeginRenderPass>()) return call->pRenderPassBegin;
  const auto* call = begin.get<api::CmdBeginRenderPass2>();
  return call ? call->pRenderPassBegin : nullptr;
}

RenderPass describeRenderPassObject(const api::Record& creation) {
  if (const auto* call = creation.get<api::CreateRenderPass>()) return describeInfo(*call->pCreateInfo);
  const auto* call = creation.get<api::CreateRenderPass2>();
  return call ? describeInfo(*call->pCreateInfo) : RenderPass{};
}

RenderPass describeRenderPass(const Objects& objects, const api::Record& begin) {
  const VkRenderPassBeginInfo* info = beginInfoOf(begin);
  if (!info) return describeDynamic(objects, *begin.as<api::CmdBeginRendering>().pRenderingInfo);

  const Object* object = objects.find(api::idOf(info->renderPass));
  const auto* framebuffer = objects.infoOf<api::CreateFramebuffer>(info->framebuffer);
  if (!object || !framebuffer) return {};
  std::span<const VkImageView> views = items(framebuffer->pAttachments, framebuffer->attachmentCount);
  const auto* given =
      findChained<VkRenderPassAttachmentBeginInfo>(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  if (given && views.empty()) views = items(given->pAttachments, given->attachmentCount);

  RenderPass pass = describeRenderPassObject(object->creation);
  for (Attachment& attachment : pass.attachments) {
    if (attachment.slot >= views.size()) continue;
    const uint32_t viewMask = attachment.firstSubpass ? pass.subpasses[*attachment.firstSubpass].viewMask : 0;
    giveImage(attachment, objects, views[attachment.slot], info->renderArea,
              layersRendered(viewMask, framebuffer->layers));
  }
  return pass;
}

}  // namespace vkscope::state
