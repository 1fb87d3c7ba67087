// The ways in which a plan can change what the trace does. A fix is a list of them.
#pragma once

#include <variant>

#include "replay/model/tree.h"
#include "replay/state/images.h"

namespace vkscope::engine {

// Leaves out the draws, dispatches and transfers (clear and resolve commands too) that the node is or holds, and whole
// render passes with their loads, stores and resolves. State, barriers and changes of layout stay. A proof poisons what
// they would have replaced whole.
struct Skip {
  model::NodeIndex node = model::kRoot;
};

// Leaves out one bind, push or dynamic state command.
struct DropCall {
  model::NodeIndex node = model::kRoot;
};

// In these, `pass` is a render pass's node, and `attachment` a place in state::RenderPass::attachments, so one aspect.
// A pass that is suspended and resumed is edited in all its parts.
//
// A proof poisons the render area after DONT_CARE. Where the pass stores the attachment, all of it is also compared
// right after the pass, whatever reads it later.
struct SetLoadOp {
  model::NodeIndex pass = model::kRoot;
  uint32_t attachment = 0;
  VkAttachmentLoadOp op = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
  VkClearValue clear{};
};

struct SetStoreOp {
  model::NodeIndex pass = model::kRoot;
  uint32_t attachment = 0;
  VkAttachmentStoreOp op = VK_ATTACHMENT_STORE_OP_DONT_CARE;
};

// The second render pass's commands go on in the first, which ends as the second did. They have one subpass each, the
// same attachments and area, and only state and barriers between them. A chain is one edit for each pair.
struct MergePasses {
  model::NodeIndex first = model::kRoot;
  model::NodeIndex second = model::kRoot;
};

// A later vkCmdResolveImage of that colour attachment is left out, and the pass resolves to its target.
struct ResolveInPass {
  model::NodeIndex pass = model::kRoot;
  uint32_t attachment = 0;
  model::NodeIndex resolve = model::kRoot;
};

// All that reads `resource` reads `replacement`, which must be created alike. Only transfers and the host may
// write `resource`.
struct Substitute {
  api::Id resource = 0;
  api::Id replacement = 0;
};

// Creates the image without storage or sampled usage, or without the flags for a mutable format.
struct DropImageUsage {
  api::Id image = 0;
  VkImageUsageFlags usage = 0;
  VkImageCreateFlags flags = 0;
};

// The contents are undefined from just before or just after the node: a proof destroys them there. The node is any but
// the root; one inside a render pass stands for that pass.
struct Poison {
  enum class When : uint8_t { Before, After };

  api::Id resource = 0;
  model::NodeIndex node = model::kRoot;
  When when = When::After;
  VkImageSubresourceRange range = state::kWholeImage;  // Of an image.
  uint64_t offset = 0;                                 // Of a buffer.
  uint64_t size = VK_WHOLE_SIZE;
};

using Edit =
    std::variant<Skip, DropCall, SetLoadOp, SetStoreOp, MergePasses, ResolveInPass, Substitute, DropImageUsage, Poison>;

}  // namespace vkscope::engine
