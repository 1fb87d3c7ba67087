#include "replay/state/effects.h"

#include <bit>

#include "replay/state/ray_tracing.h"
#include "replay/state/transfers.h"

namespace vkscope::state {
namespace {

using api::CallId;
using Kind = Access::Kind;

bool keepsContents(VkAttachmentLoadOp op) {
  return op == VK_ATTACHMENT_LOAD_OP_LOAD || op == VK_ATTACHMENT_LOAD_OP_NONE_EXT;
}

bool isDepthOrStencil(const Attachment& attachment) {
  return (attachment.range.aspectMask & (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT)) != 0;
}

How loadOf(const Attachment& attachment) {
  // One that no subpass names may still be a shading rate or density map.
  if (!attachment.firstSubpass)
    return {Use::RateMap, VK_PIPELINE_STAGE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
            VK_ACCESS_2_FRAGMENT_SHADING_RATE_ATTACHMENT_READ_BIT_KHR};
  if (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_NONE_EXT) return {.use = Use::Load, .blind = true};
  const bool loads = attachment.loadOp == VK_ATTACHMENT_LOAD_OP_LOAD;
  How how{.use = attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR ? Use::Clear : Use::Load, .blind = !loads};
  if (isDepthOrStencil(attachment)) {
    how.stages = VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT;
    how.mask = loads ? VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT : VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
  } else {
    how.stages = VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;
    how.mask = loads ? VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT : VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT;
  }
  return how;
}

How storeOf(const Attachment& attachment) {
  // Depth is resolved where colour is.
  const bool tested = isDepthOrStencil(attachment) && !attachment.resolved;
  const bool replaced = attachment.resolved && attachment.covered;
  return {
      .use = attachment.resolved ? Use::Resolve : Use::Store,
      .stages = tested ? VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT : VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT,
      .mask = tested ? VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT : VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT,
      .blind = replaced || attachment.loadOp != VK_ATTACHMENT_LOAD_OP_LOAD,
      // A resolve of depth may leave stencil alone.
      .whole = replaced && !isDepthOrStencil(attachment)};
}

}  // namespace

bool isBarrier(CallId call) {
  return call == CallId::CmdPipelineBarrier || call == CallId::CmdPipelineBarrier2 || call == CallId::CmdWaitEvents ||
         call == CallId::CmdWaitEvents2;
}

void Effects::apply(const api::Record& command) {
  const api::Role role = api::callOf(command.call).role;
  if (isBarrier(command.call)) {
    forEachImageBarrier(command, [&](const auto& barrier) {
      if (barrier.oldLayout == barrier.newLayout) return;
      Access access{.kind = Kind::Discard, .resource = api::idOf(barrier.image), .range = barrier.subresourceRange};
      access.how = {.use = Use::Layout, .blind = true, .whole = true};
      if (barrier.oldLayout == VK_IMAGE_LAYOUT_UNDEFINED) sink_(access);
      access.how.whole = false;
      access.kind = Kind::Transition;
      access.layout = barrier.newLayout;
      sink_(access);
    });
    if (bindings_) bindings_->forgetArrays();
  } else if (beginsRenderPass(command.call)) {
    beginPass(pass_.emplace(describeRenderPass(objects_, command)));
    subpass_ = 0;
    if (bindings_) bindings_->forgetArrays();
  } else if (beginsNextSubpass(command.call)) {
    ++subpass_;
  } else if (endsRenderPass(command.call)) {
    if (pass_) endPass(*pass_);
    pass_.reset();
  } else if (bindings_ && !bindings_->apply(command)) {
    if (!accessesOfRayCommand(bindings_->addresses(), command, sink_))
      accessesOfNamedResources(objects_, command, sink_);
    if (role == api::Role::Draw || role == api::Role::Dispatch || command.call == CallId::CmdClearAttachments)
      bindings_->accessesOfAction(command.call, sink_);
  }
}

uint32_t Effects::views() const {
  return pass_ && subpass_ < pass_->subpasses.size() ? std::max(std::popcount(pass_->subpasses[subpass_].viewMask), 1)
                                                     : 1;
}

void Effects::report(Kind kind, const Attachment& attachment, const How& how, bool cleared) const {
  if (!attachment.image) return;
  sink_({.kind = kind,
         .resource = attachment.image,
         .range = attachment.range,
         .layout = attachment.finalLayout.value_or(VK_IMAGE_LAYOUT_UNDEFINED),
         .cleared = cleared,
         .how = how});
}

void Effects::beginPass(const RenderPass& pass) const {
  if (pass.resumes) return;
  for (const Attachment& attachment : pass.attachments) {
    const bool replaced = attachment.firstSubpass && attachment.covered && !keepsContents(attachment.loadOp);
    How how = loadOf(attachment);
    if (replaced || attachment.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED) {
      if (!replaced) how = {.use = Use::Layout, .blind = true};
      how.whole = true;
      report(Kind::Discard, attachment, how, replaced && attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR);
    } else {
      report(Kind::Read, attachment, how);
    }
  }
}

void Effects::endPass(const RenderPass& pass) const {
  if (pass.suspends) return;
  // Backwards, so that the first attachment is the image written last.
  for (size_t i = pass.attachments.size(); i-- > 0;) {
    const Attachment& attachment = pass.attachments[i];
    const bool loaded = keepsContents(attachment.loadOp);
    if (attachment.firstSubpass) {
      How how = storeOf(attachment);
      // With no store op, what the draws write may still reach memory.
      if (!loaded || attachment.written) report(Kind::Write, attachment, how);
      how.blind = true;
      how.whole = attachment.covered;
      if (attachment.storeOp == VK_ATTACHMENT_STORE_OP_DONT_CARE ||
          (attachment.storeOp == VK_ATTACHMENT_STORE_OP_NONE && !loaded))
        report(Kind::Discard, attachment, how);
    }
    if (attachment.finalLayout) report(Kind::Transition, attachment, {.use = Use::Layout, .blind = true});
  }
}

}  // namespace vkscope::state
