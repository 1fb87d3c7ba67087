#include "replay/model/setters.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "replay/model/enclosing.h"

namespace vkscope::model {
namespace {

using api::CallId;

// What a command sets, as far as it is cheap to tell. Two with the same slot set just the same things.
using SetterSlot = std::array<uint64_t, 5>;

// Only the commands that programs repeat for each draw need one.
std::optional<SetterSlot> slotOf(const api::Record& record) {
  const auto call = static_cast<uint64_t>(record.call);
  if (const auto* bind = record.get<api::CmdBindPipeline>()) return SetterSlot{call, uint64_t(bind->pipelineBindPoint)};
  if (const auto* bind = record.get<api::CmdBindDescriptorSets>())
    return SetterSlot{call, uint64_t(bind->pipelineBindPoint), api::idOf(bind->layout), bind->firstSet,
                      bind->descriptorSetCount};
  if (const auto* push = record.get<api::CmdPushConstants>())
    return SetterSlot{call, push->stageFlags, api::idOf(push->layout), push->offset, push->size};
  if (const auto* bind = record.get<api::CmdBindVertexBuffers>())
    return SetterSlot{call, bind->firstBinding, bind->bindingCount};
  if (const auto* set = record.get<api::CmdSetViewport>())
    return SetterSlot{call, set->firstViewport, set->viewportCount};
  if (const auto* set = record.get<api::CmdSetScissor>()) return SetterSlot{call, set->firstScissor, set->scissorCount};
  if (record.call == CallId::CmdBindIndexBuffer) return SetterSlot{call};
  return std::nullopt;
}

}  // namespace

bool setsState(CallId call) {
  static const std::vector<bool> kSets = [] {
    std::vector<bool> sets;
    sets.reserve(api::kAllCalls.size());
    for (const api::Call& each : api::kAllCalls) {
      const std::string_view name = each.name;
      // Events are not state, and what a render pass sets of itself ends with it.
      sets.push_back((name.starts_with("vkCmdBind") || name.starts_with("vkCmdPush") || name.starts_with("vkCmdSet")) &&
                     !name.starts_with("vkCmdSetEvent") && !name.starts_with("vkCmdSetRendering"));
    }
    return sets;
  }();
  return kSets[static_cast<size_t>(call)];
}

std::vector<NodeIndex> settersBefore(const Tree& tree, const Step& batch, NodeIndex node,
                                     const std::function<bool(NodeIndex)>& isLeftOut) {
  std::vector<NodeIndex> setters;
  std::set<SetterSlot> replaced;
  bool conditionKnown = false;
  for (NodeIndex index = node; index-- > batch.node;) {
    const Node& each = tree[index];
    // A primary command buffer starts with no state.
    if (beginsPrimary(each)) break;
    if (each.kind != NodeKind::Call || (isLeftOut && isLeftOut(index))) continue;
    const bool begins = each.call.call == CallId::CmdBeginConditionalRenderingEXT;
    if (begins || each.call.call == CallId::CmdEndConditionalRenderingEXT) {
      if (!std::exchange(conditionKnown, true) && begins) setters.push_back(index);
    } else if (setsState(each.call.call)) {
      const std::optional<SetterSlot> slot = slotOf(each.call);
      if (!slot || replaced.insert(*slot).second) setters.push_back(index);
    }
  }
  std::ranges::reverse(setters);
  return setters;
}

}  // namespace vkscope::model
