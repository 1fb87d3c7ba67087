#include "replay/model/setters.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>
#include <set>
#include <utility>

#include "replay/api/structures.h"

#include "replay/model/enclosing.h"

namespace vkscope::model {
namespace {

using api::CallId;

// What a command sets, as far as it is cheap to tell. Two with the same slot set just the same things.
using SetterSlot = std::array<uint64_t, 5>;

// Dynamic state is set whole, unless arguments with these names choose a part of it.
bool choosesPart(std::string_view argument) {
  return argument == "faceMask" || argument.starts_with("first") || argument.ends_with("Count");
}

std::optional<SetterSlot> slotOfDynamicState(const api::Record& record) {
  const std::string_view name = api::callOf(record.call).name;
  if (!name.starts_with("vkCmdSet") || name.starts_with("vkCmdSetDescriptor")) return std::nullopt;
  SetterSlot slot{static_cast<uint64_t>(record.call)};
  size_t filled = 1;
  for (const api::Member& member : api::argumentsOf(record.call).members) {
    if (!choosesPart(member.name)) continue;
    if (filled == slot.size() || member.size > sizeof(uint64_t)) return std::nullopt;
    std::memcpy(&slot[filled++], static_cast<const uint8_t*>(record.arguments) + member.offset, member.size);
  }
  return slot;
}

// `where` is a bind point, or stages.
template <class Push>
std::optional<SetterSlot> slotOfPush(uint64_t call, uint64_t where, const Push& push) {
  uint64_t bindings = 0;
  for (const VkWriteDescriptorSet& write : api::items(push.pDescriptorWrites, push.descriptorWriteCount)) {
    if (write.dstBinding >= 64 || write.dstArrayElement != 0 || write.descriptorCount != 1) return std::nullopt;
    bindings |= uint64_t{1} << write.dstBinding;
  }
  return SetterSlot{call, where, api::idOf(push.layout), push.set, bindings};
}

// A command with none is kept to the end of its command buffer, and so is repeated before every later pass.
std::optional<SetterSlot> slotOf(const api::Record& record) {
  const auto call = static_cast<uint64_t>(record.call);
  const auto ofSets = [&](uint64_t where, const auto& bind) {
    return SetterSlot{call, where, api::idOf(bind.layout), bind.firstSet, bind.descriptorSetCount};
  };
  const auto ofConstants = [&](const auto& push) {
    return SetterSlot{call, push.stageFlags, api::idOf(push.layout), push.offset, push.size};
  };
  if (const auto* bind = record.get<api::CmdBindPipeline>()) return SetterSlot{call, uint64_t(bind->pipelineBindPoint)};
  if (const auto* bind = record.get<api::CmdBindDescriptorSets>()) return ofSets(bind->pipelineBindPoint, *bind);
  if (const auto* push = record.get<api::CmdPushConstants>()) return ofConstants(*push);
  if (const auto* push = record.get<api::CmdPushDescriptorSetKHR>())
    return slotOfPush(call, push->pipelineBindPoint, *push);
  if (const auto* bind = record.get<api::CmdBindVertexBuffers>())
    return SetterSlot{call, bind->firstBinding, bind->bindingCount};
  if (const auto* bind = record.get<api::CmdBindVertexBuffers2>())
    return SetterSlot{call, bind->firstBinding, bind->bindingCount, bind->pStrides ? 1U : 0U};
  if (const auto* bind = record.get<api::CmdBindTransformFeedbackBuffersEXT>())
    return SetterSlot{call, bind->firstBinding, bind->bindingCount};
  if (record.call == CallId::CmdBindIndexBuffer) return SetterSlot{call};
#ifdef VK_KHR_maintenance5
  if (record.call == CallId::CmdBindIndexBuffer2KHR) return SetterSlot{call};
#endif
#ifdef VK_KHR_maintenance6
  if (const auto* bind = record.get<api::CmdBindDescriptorSets2KHR>())
    return ofSets(bind->pBindDescriptorSetsInfo->stageFlags, *bind->pBindDescriptorSetsInfo);
  if (const auto* push = record.get<api::CmdPushConstants2KHR>()) return ofConstants(*push->pPushConstantsInfo);
  if (const auto* push = record.get<api::CmdPushDescriptorSet2KHR>())
    return slotOfPush(call, push->pPushDescriptorSetInfo->stageFlags, *push->pPushDescriptorSetInfo);
#endif
#ifdef VK_EXT_shader_object
  if (const auto* bind = record.get<api::CmdBindShadersEXT>()) {
    uint64_t stages = 0;
    for (const VkShaderStageFlags stage : api::items(bind->pStages, bind->stageCount)) stages |= stage;
    return SetterSlot{call, stages};
  }
#endif
  return slotOfDynamicState(record);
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

std::vector<NodeIndex> settersBefore(const Tree& tree, const Step& batch, NodeIndex node) {
  return SetterCursor().before(tree, batch, node);
}

std::vector<NodeIndex> SetterCursor::before(const Tree& tree, const Step& batch, NodeIndex node,
                                            const std::function<bool(NodeIndex)>& isLeftOut) {
  std::vector<NodeIndex> setters;
  std::set<SetterSlot> replaced;
  bool conditionKnown = false;
  const auto consider = [&](NodeIndex index) {
    const api::Record& command = tree[index].call;
    const bool begins = command.call == CallId::CmdBeginConditionalRenderingEXT;
    if (begins || command.call == CallId::CmdEndConditionalRenderingEXT) {
      if (!std::exchange(conditionKnown, true) && begins) setters.push_back(index);
    } else if (setsState(command.call)) {
      const std::optional<SetterSlot> slot = slotOf(command);
      if (!slot || replaced.insert(*slot).second) setters.push_back(index);
    }
  };
  for (NodeIndex index = node; index > batch.node;) {
    if (index == node_) {
      std::ranges::for_each(std::views::reverse(setters_), consider);
      break;
    }
    const Node& each = tree[--index];
    // A primary command buffer starts with no state.
    if (each.kind == NodeKind::CommandBuffer && !each.secondary && !each.continued) break;
    if (each.kind == NodeKind::Call && !(isLeftOut && isLeftOut(index))) consider(index);
  }
  std::ranges::reverse(setters);
  node_ = node;
  return setters_ = std::move(setters);
}

}  // namespace vkscope::model
