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
      if (barrier.oldLayout == VK_IMAGE_LAYOUT_UNDEFINED) sink_(access);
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

void Effects::report(Kind kind, const Attachment& attachment, bool cleared) const {
  if (!attachment.image) return;
  sink_({.kind = kind,
         .resource = attachment.image,
         .range = attachment.range,
         .layout = attachment.finalLayout.value_or(VK_IMAGE_LAYOUT_UNDEFINED),
         .cleared = cleared});
}

void Effects::beginPass(const RenderPass& pass) const {
  if (pass.resumes) return;
  for (const Attachment& attachment : pass.attachments) {
    const bool replaced = attachment.firstSubpass && attachment.covered && !keepsContents(attachment.loadOp);
    if (replaced || attachment.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED) {
      report(Kind::Discard, attachment, replaced && attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR);
    } else {
      // One that no subpass names may still be a shading rate or density map.
      report(Kind::Read, attachment);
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
      // With no store op, what the draws write may still reach memory.
      if (!loaded || attachment.written) report(Kind::Write, attachment);
      if (attachment.storeOp == VK_ATTACHMENT_STORE_OP_DONT_CARE ||
          (attachment.storeOp == VK_ATTACHMENT_STORE_OP_NONE && !loaded))
        report(Kind::Discard, attachment);
    }
    if (attachment.finalLayout) report(Kind::Transition, attachment);
  }
}

}  // namespace vkscope::state
