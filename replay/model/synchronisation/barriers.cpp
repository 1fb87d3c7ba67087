#include "replay/model/synchronisation/barriers.h"

#include "replay/api/structures.h"
#include "replay/state/read_only.h"

namespace vkscope::model::sync {
namespace {

using api::findChained;
using api::idOf;
using api::items;

// In the first version, the stages are the command's.
template <class Given, class Owner>
Barrier barrierOf(const Given& given, [[maybe_unused]] const Owner& owner) {
  Barrier barrier;
  if constexpr (requires { given.srcStageMask; }) {
    barrier.source = sourceScope(given.srcStageMask, given.srcAccessMask);
    barrier.destination = destinationScope(given.dstStageMask, given.dstAccessMask);
  } else {
    barrier.source = sourceScope(owner.srcStageMask, given.srcAccessMask);
    barrier.destination = destinationScope(owner.dstStageMask, given.dstAccessMask);
  }
  if constexpr (requires { given.srcQueueFamilyIndex; }) {
    barrier.sourceFamily = given.srcQueueFamilyIndex;
    barrier.destinationFamily = given.dstQueueFamilyIndex;
  }
  if constexpr (requires { given.buffer; }) {
    barrier.resource = idOf(given.buffer);
    barrier.bytes = {given.offset, given.size};
  }
  if constexpr (requires { given.image; }) {
    barrier.resource = idOf(given.image);
    barrier.range = given.subresourceRange;
    barrier.changesLayout = given.oldLayout != given.newLayout;
  }
  return barrier;
}

template <class Owner>
BarrierGroup groupOf(const Owner& owner, std::span<const VkEvent> events = {}) {
  BarrierGroup group;
  for (VkEvent event : events) group.events.push_back(idOf(event));
  const auto add = [&](const auto* first, uint32_t count) {
    for (const auto& each : items(first, count)) group.barriers.push_back(barrierOf(each, owner));
  };
  add(owner.pMemoryBarriers, owner.memoryBarrierCount);
  add(owner.pBufferMemoryBarriers, owner.bufferMemoryBarrierCount);
  add(owner.pImageMemoryBarriers, owner.imageMemoryBarrierCount);
  if constexpr (requires { owner.srcStageMask; })
    if (group.barriers.empty()) group.barriers.push_back(barrierOf(VkMemoryBarrier{}, owner));
  return group;
}

template <class Reference>
void addUse(std::vector<AttachmentUse>& uses, const state::RenderPass& pass, const Reference& reference, bool drawn,
            bool resolved) {
  for (size_t i = 0; i < pass.attachments.size(); ++i) {
    if (pass.attachments[i].slot != reference.attachment) continue;
    VkImageLayout layout = reference.layout;
    if constexpr (requires { reference.pNext; }) {
      const auto* stencil = findChained<VkAttachmentReferenceStencilLayout>(
          reference.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT);
      if (stencil && pass.attachments[i].range.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT)
        layout = stencil->stencilLayout;
    }
    const auto known = std::ranges::find(uses, i, &AttachmentUse::attachment);
    AttachmentUse& use = known == uses.end() ? uses.emplace_back(AttachmentUse{i, layout}) : *known;
    use.drawn |= drawn;
    use.readOnly = state::isReadOnly(use.layout, pass.attachments[i].range.aspectMask);
    use.resolved |= resolved;
  }
}

template <class Info>
Subpasses subpassesOfObject(const Info& info, const state::RenderPass& pass) {
  Subpasses all;
  for (const auto& subpass : items(info.pSubpasses, info.subpassCount)) {
    std::vector<AttachmentUse>& uses = all.uses.emplace_back();
    const auto add = [&](const auto* first, uint32_t count, bool drawn, bool resolved) {
      for (const auto& reference : items(first, count)) addUse(uses, pass, reference, drawn, resolved);
    };
    add(subpass.pColorAttachments, subpass.colorAttachmentCount, true, false);
    add(subpass.pDepthStencilAttachment, 1, true, false);
    add(subpass.pResolveAttachments, subpass.colorAttachmentCount, false, true);
    add(subpass.pInputAttachments, subpass.inputAttachmentCount, false, false);
    if constexpr (requires { subpass.pNext; })
      if (const auto* resolve = findChained<VkSubpassDescriptionDepthStencilResolve>(
              subpass.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE))
        add(resolve->pDepthStencilResolveAttachment, 1, false, true);
  }
  for (const auto& given : items(info.pDependencies, info.dependencyCount)) {
    // One from a subpass to itself only allows pipeline barriers.
    if (given.srcSubpass != VK_SUBPASS_EXTERNAL && given.srcSubpass >= given.dstSubpass) continue;
    Barrier barrier = barrierOf(given, info);
    if constexpr (requires { given.pNext; })
      if (const auto* wider = findChained<VkMemoryBarrier2>(given.pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2))
        barrier = barrierOf(*wider, info);
    all.dependencies.push_back({barrier, given.srcSubpass, given.dstSubpass});
  }
  return all;
}

}  // namespace

std::vector<BarrierGroup> barriersOf(const api::Record& command) {
  if (const auto* barrier = command.get<api::CmdPipelineBarrier>()) return {groupOf(*barrier)};
  if (const auto* barrier = command.get<api::CmdPipelineBarrier2>()) return {groupOf(*barrier->pDependencyInfo)};
  if (const auto* wait = command.get<api::CmdWaitEvents>())
    return {groupOf(*wait, items(wait->pEvents, wait->eventCount))};
  const auto& wait = command.as<api::CmdWaitEvents2>();
  std::vector<BarrierGroup> groups;
  groups.reserve(wait.eventCount);
  for (uint32_t i = 0; i < wait.eventCount; ++i)
    groups.push_back(groupOf(wait.pDependencyInfos[i], items(wait.pEvents + i, 1)));
  return groups;
}

Subpasses subpassesOf(const state::Objects& objects, const api::Record& begin, const state::RenderPass& pass) {
  Subpasses all;
  if (const VkRenderPassBeginInfo* info = state::beginInfoOf(begin)) {
    if (const auto* first = objects.infoOf<api::CreateRenderPass>(info->renderPass))
      all = subpassesOfObject(*first, pass);
    if (const auto* second = objects.infoOf<api::CreateRenderPass2>(info->renderPass))
      all = subpassesOfObject(*second, pass);
  } else {
    all.uses.emplace_back();
    for (size_t i = 0; i < pass.attachments.size(); ++i) {
      const state::Attachment& each = pass.attachments[i];
      if (each.firstSubpass)
        all.uses[0].push_back(
            {.attachment = i, .drawn = !each.resolved, .readOnly = !each.written, .resolved = each.resolved});
    }
  }
  if (all.uses.empty()) all.uses.emplace_back();
  return all;
}

}  // namespace vkscope::model::sync
