#include "replay/model/dynamic_state.h"

#include <cctype>
#include <map>

#include "replay/api/structures.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::model {
namespace {

// "VIEWPORTWITHCOUNT", both of vkCmdSetViewportWithCount and of VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT.
std::string stemOf(std::string_view name, std::string_view prefix) {
  std::string stem;
  if (!name.starts_with(prefix)) return stem;
  for (const unsigned char letter : name.substr(prefix.size()))
    if (letter != '_') stem += static_cast<char>(std::toupper(letter));
  return stem;
}

}  // namespace

std::optional<VkDynamicState> stateSetBy(api::CallId call) {
  static const auto kStates = [] {
    std::map<std::string, VkDynamicState> byStem;
    for (const api::Enumerant& each : api::findType("VkDynamicState")->enumerants)
      if (each.value != VK_DYNAMIC_STATE_RAY_TRACING_PIPELINE_STACK_SIZE_KHR)
        byStem[stemOf(each.name, "VK_DYNAMIC_STATE_")] = static_cast<VkDynamicState>(each.value);
    std::vector<std::optional<VkDynamicState>> states;
    states.reserve(api::kAllCalls.size());
    for (const api::Call& each : api::kAllCalls) {
      const auto found = byStem.find(stemOf(each.name, "vkCmdSet"));
      states.push_back(found == byStem.end() ? std::nullopt : std::optional(found->second));
    }
    return states;
  }();
  return kStates[static_cast<size_t>(call)];
}

VkDynamicState twinOf(VkDynamicState state) {
  switch (state) {
    case VK_DYNAMIC_STATE_VIEWPORT: return VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT;
    case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT: return VK_DYNAMIC_STATE_VIEWPORT;
    case VK_DYNAMIC_STATE_SCISSOR: return VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT;
    case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT: return VK_DYNAMIC_STATE_SCISSOR;
    case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT: return VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE;
    case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE: return VK_DYNAMIC_STATE_VERTEX_INPUT_EXT;
    default: return state;
  }
}

std::optional<std::span<const VkDynamicState>> dynamicStatesOf(const state::Objects& objects, api::Id pipeline) {
  const state::Object* object = objects.find(pipeline);
  const VkGraphicsPipelineCreateInfo* info = object ? state::graphicsInfoOf(*object) : nullptr;
  if (!info || !state::librariesOf(*object).empty()) return std::nullopt;
  if (!info->pDynamicState) return std::span<const VkDynamicState>();
  return api::items(info->pDynamicState->pDynamicStates, info->pDynamicState->dynamicStateCount);
}

}  // namespace vkscope::model
