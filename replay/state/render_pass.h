// One description of a render pass instance, whether a render pass object or dynamic rendering began it.
#pragma once

#include <optional>
#include <vector>

#include "replay/state/images.h"
#include "replay/state/objects.h"

namespace vkscope::state {

// One aspect of an attachment: depth and stencil each have their own.
struct Attachment {
  Id image = 0;  // Zero until a pass instance gives it one.
  VkImageSubresourceRange range{};
  VkAttachmentLoadOp loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
  VkAttachmentStoreOp storeOp = VK_ATTACHMENT_STORE_OP_STORE;
  // Only a render pass object changes layouts.
  std::optional<VkImageLayout> initialLayout;
  std::optional<VkImageLayout> finalLayout;
  uint32_t slot = 0;                     // In the framebuffer.
  std::optional<uint32_t> firstSubpass;  // Nothing when no subpass uses it.
  bool written = false;                  // Some subpass renders or resolves to it, in a layout that is not read-only.
  bool covered = false;                  // The render area takes in every texel of the range.
  bool resolved = false;                 // It is the target of a resolve.
};

// Places in RenderPass::attachments.
struct Subpass {
  using Slot = std::optional<size_t>;

  std::vector<Slot> colors;
  std::vector<Slot> resolves;
  Slot depth;
  Slot stencil;
  uint32_t viewMask = 0;  // Zero without multiview.
};

struct RenderPass {
  std::vector<Attachment> attachments;
  std::vector<Subpass> subpasses;
  bool resumes = false;
  bool suspends = false;
};

bool beginsRenderPass(api::CallId call);
bool endsRenderPass(api::CallId call);
bool beginsNextSubpass(api::CallId call);

// Of vkCmdBeginRenderPass in either version; null for dynamic rendering.
const VkRenderPassBeginInfo* beginInfoOf(const api::Record& begin);

// From the record that created a render pass object; its attachments have no images.
RenderPass describeRenderPassObject(const api::Record& creation);
// From a command for which beginsRenderPass holds.
RenderPass describeRenderPass(const Objects& objects, const api::Record& begin);

}  // namespace vkscope::state
