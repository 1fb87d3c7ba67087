// A render pass as the specification runs it: for each subpass its dependencies, layout transitions, load ops, draws,
// resolves and store ops.
#include <utility>

#include "replay/model/synchronisation/commands.h"

namespace vkscope::model::sync {
namespace {

using Role = Operation::Role;

constexpr Accesses kAttachmentWrites =
    VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
constexpr Accesses kAttachmentReads = VK_ACCESS_2_INPUT_ATTACHMENT_READ_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT |
                                      VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT;

// These two are there for a layout transition that has no explicit dependency.
SubpassBarrier implicitEntry(uint32_t subpass) {
  return {{sourceScope(VK_PIPELINE_STAGE_2_NONE),
           destinationScope(VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, kAttachmentReads | kAttachmentWrites)},
          VK_SUBPASS_EXTERNAL,
          subpass};
}

SubpassBarrier implicitExit(uint32_t subpass) {
  return {{sourceScope(VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, kAttachmentWrites),
           destinationScope(VK_PIPELINE_STAGE_2_NONE)},
          subpass};
}

bool isDepthOrStencil(const state::Attachment& attachment) {
  return attachment.range.aspectMask & (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT);
}

bool loadWrites(const state::Attachment& attachment) {
  return attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR || attachment.loadOp == VK_ATTACHMENT_LOAD_OP_DONT_CARE;
}

// The target of a resolve in dynamic rendering has none.
bool hasLoadAndStore(const state::Attachment& attachment) { return attachment.initialLayout || !attachment.resolved; }

Stages depthStagesOf(Role role) {
  if (role == Role::LoadOp) return VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT;
  if (role == Role::StoreOp) return VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;
  return VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;
}

}  // namespace

void Commands::beginRenderPass(const api::Record& command) {
  OpenPass& open = open_.emplace(OpenPass{node_, state::describeRenderPass(model_, command)});
  open.subpasses = subpassesOf(model_, command, open.pass);
  const VkRenderPassBeginInfo* info = state::beginInfoOf(command);
  open.area = info ? info->renderArea : command.as<api::CmdBeginRendering>().pRenderingInfo->renderArea;
  open.outside = timeline_.here();
  open.layouts.resize(open.pass.attachments.size());
  open.lastSubpasses.resize(open.pass.attachments.size());
  for (uint32_t subpass = 0; subpass < open.subpasses.uses.size(); ++subpass)
    for (const AttachmentUse& use : open.subpasses.uses[subpass]) open.lastSubpasses[use.attachment] = subpass;
  timeline_.beginRenderPass();
  beginSubpass();
}

DependencyId Commands::depend(const SubpassBarrier& barrier, bool implicit) {
  const Source& source = barrier.from == VK_SUBPASS_EXTERNAL ? open_->outside : open_->ended[barrier.from];
  return timeline_.add({open_->begin, SyncMeans::SubpassDependency, barrier.source, barrier.destination, source.point,
                        source.gate(barrier.source.execution), implicit});
}

void Commands::beginSubpass() {
  OpenPass& open = *open_;
  const uint32_t subpass = open.subpass();
  timeline_.tick();
  timeline_.beginSubpass(subpass);
  open.drawn = false;
  Chain entries;
  bool fromOutside = false;
  for (const SubpassBarrier& barrier : open.subpasses.dependencies) {
    if (barrier.to != subpass) continue;
    entries.push_back(depend(barrier));
    fromOutside |= barrier.from == VK_SUBPASS_EXTERNAL;
  }

  std::vector<Touch> transitions;
  std::vector<size_t> loaded;
  for (const AttachmentUse& use : open.subpasses.uses[subpass]) {
    const state::Attachment& attachment = open.pass.attachments[use.attachment];
    const std::optional<VkImageLayout> before = std::exchange(open.layouts[use.attachment], use.layout);
    if (!before && hasLoadAndStore(attachment) && attachment.loadOp != VK_ATTACHMENT_LOAD_OP_NONE_EXT)
      loaded.push_back(use.attachment);
    if (!attachment.initialLayout || before.value_or(*attachment.initialLayout) == use.layout) continue;
    Chain performers = entries;
    if ((!before && !fromOutside) || performers.empty()) performers.push_back(depend(implicitEntry(subpass), true));
    addTransition(transitions, use.attachment, std::move(performers));
  }
  conflicts_.run(std::move(transitions));

  timeline_.tick();
  std::vector<Touch> loads;
  for (const size_t attachment : loaded)
    addAttachment(loads, Role::LoadOp, attachment, loadWrites(open.pass.attachments[attachment]));
  conflicts_.run(std::move(loads));
}

// One write stands for all the draws up to the next barrier.
void Commands::addDrawing(std::vector<Touch>& touches) {
  if (std::exchange(open_->drawn, true)) return;
  if (pass_ != kNoPass)
    orders_.note(pass_, VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT);
  for (const AttachmentUse& use : open_->subpasses.uses[open_->subpass()])
    if (use.drawn) addAttachment(touches, Role::Drawing, use.attachment, !use.readOnly);
}

void Commands::endSubpass() {
  OpenPass& open = *open_;
  std::vector<Touch> resolves;
  for (const AttachmentUse& use : open.subpasses.uses[open.subpass()])
    if (use.resolved) addAttachment(resolves, Role::Resolve, use.attachment);
  conflicts_.run(std::move(resolves));

  timeline_.tick();
  std::vector<Touch> stores;
  for (const AttachmentUse& use : open.subpasses.uses[open.subpass()]) {
    const state::Attachment& attachment = open.pass.attachments[use.attachment];
    if (open.lastSubpasses[use.attachment] == open.subpass() && hasLoadAndStore(attachment) &&
        attachment.storeOp != VK_ATTACHMENT_STORE_OP_NONE)
      addAttachment(stores, Role::StoreOp, use.attachment);
  }
  conflicts_.run(std::move(stores));
  timeline_.tick();
  open.ended.push_back(timeline_.here());
}

void Commands::endRenderPass() {
  OpenPass& open = *open_;
  endSubpass();
  timeline_.endRenderPass();
  std::multimap<uint32_t, DependencyId> exits;
  for (const SubpassBarrier& barrier : open.subpasses.dependencies)
    if (barrier.to == VK_SUBPASS_EXTERNAL && barrier.from < open.ended.size())
      exits.emplace(barrier.from, depend(barrier));

  std::vector<Touch> transitions;
  for (size_t i = 0; i < open.pass.attachments.size(); ++i) {
    const std::optional<VkImageLayout> layout = open.pass.attachments[i].finalLayout;
    const uint32_t last = open.lastSubpasses[i];
    if (!layout || !open.layouts[i] || open.layouts[i] == layout || last >= open.ended.size()) continue;
    Chain performers;
    for (const auto& [subpass, exit] : exits) {
      const std::vector<AttachmentUse>& uses = open.subpasses.uses[subpass];
      if (std::ranges::find(uses, i, &AttachmentUse::attachment) != uses.end()) performers.push_back(exit);
    }
    if (!exits.contains(last)) performers.push_back(depend(implicitExit(last), true));
    addTransition(transitions, i, std::move(performers));
  }
  conflicts_.run(std::move(transitions));
  open_.reset();
}

void Commands::addAttachment(std::vector<Touch>& touches, Role role, size_t attachment, bool writes) {
  const state::Attachment& described = open_->pass.attachments[attachment];
  const Resource* image = model_.findResource(described.image);
  if (!image || !image->image) return;
  const VkImageSubresourceRange& range = described.range;
  Footprint footprint{.resource = image, .range = range};
  if (!described.covered) {
    // The layers of a view of a 3D image are slices.
    const bool sliced = image->image->imageType == VK_IMAGE_TYPE_3D;
    const VkRect2D area = open_->area;
    footprint.box = boxOf({area.offset.x, area.offset.y, sliced ? static_cast<int32_t>(range.baseArrayLayer) : 0},
                          {area.extent.width, area.extent.height, sliced ? range.layerCount : 1},
                          state::Subresources(*image->image).extentOf({range.aspectMask, range.baseMipLevel}));
    footprint.exact = range.layerCount == 1 || (!sliced && image->image->arrayLayers == 1);
  }
  // What draws write is known only as far as the load op wrote it too.
  const bool unknown = role == Role::Drawing && !(loadWrites(described) && described.firstSubpass == open_->subpass());
  footprint.exact &= !unknown;

  const Accesses access = writes ? kAttachmentWrites : kAttachmentReads;
  if (isDepthOrStencil(described) && role != Role::Resolve) {
    constexpr Accesses kDepth =
        VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
    touches.push_back(touchOf(role, footprint, depthStagesOf(role), access & kDepth));
    touches.back().unproven = unknown;
  } else {
    constexpr Accesses kColor = VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT;
    touches.push_back(touchOf(role, footprint, VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT, access & kColor));
  }
}

void Commands::addTransition(std::vector<Touch>& touches, size_t attachment, Chain performers) {
  const state::Attachment& described = open_->pass.attachments[attachment];
  const Resource* image = model_.findResource(described.image);
  if (!image || !image->image) return;
  result_.guards[open_->begin].changesResources = true;
  touches.push_back(transitionOf({.resource = image, .range = described.range}, std::move(performers)));
}

}  // namespace vkscope::model::sync
