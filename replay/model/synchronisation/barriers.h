// One description of the barriers of a command or a render pass, whichever version of the API gave them.
#pragma once

#include "replay/model/synchronisation/scopes.h"
#include "replay/state/ranges.h"
#include "replay/state/render_pass.h"

namespace vkscope::model::sync {

struct Barrier {
  Scope source;
  Scope destination;
  api::Id resource = 0;  // Zero for all memory.
  state::Range bytes{};
  VkImageSubresourceRange range{};
  bool changesLayout = false;
  uint32_t sourceFamily = VK_QUEUE_FAMILY_IGNORED;
  uint32_t destinationFamily = VK_QUEUE_FAMILY_IGNORED;

  bool changesOwner() const {
    return sourceFamily != destinationFamily && sourceFamily != VK_QUEUE_FAMILY_IGNORED &&
           destinationFamily != VK_QUEUE_FAMILY_IGNORED;
  }
};

// Those that share their events, of which a pipeline barrier has none.
struct BarrierGroup {
  std::vector<api::Id> events;
  std::vector<Barrier> barriers;
};
// Of a command for which state::isBarrier holds.
std::vector<BarrierGroup> barriersOf(const api::Record& command);

// How one aspect of an attachment is used in one subpass.
struct AttachmentUse {
  size_t attachment = 0;  // In state::RenderPass::attachments.
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  bool drawn = false;  // As colour, depth or stencil.
  bool readOnly = false;
  bool resolved = false;
};

struct SubpassBarrier : Barrier {
  uint32_t from = VK_SUBPASS_EXTERNAL;
  uint32_t to = VK_SUBPASS_EXTERNAL;
};

struct Subpasses {
  std::vector<std::vector<AttachmentUse>> uses;  // By subpass; there is at least one.
  std::vector<SubpassBarrier> dependencies;      // Explicit ones, each from an earlier subpass to a later.
};
Subpasses subpassesOf(const state::Objects& objects, const api::Record& begin, const state::RenderPass& pass);

}  // namespace vkscope::model::sync
