#include "plugins/insights/bandwidth/draw_states.h"

#include <algorithm>
#include <utility>

#include "replay/api/structures.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::plugins::insights {
namespace {

// What a pipeline fixes, or what commands have set.
struct Settings {
  std::optional<uint32_t> blended;
  std::optional<bool> depthTest;
  std::optional<bool> depthWrite;
  std::optional<VkCompareOp> depthOp;
  std::optional<bool> stencilTest;
};

void addPart(const VkGraphicsPipelineCreateInfo& info, Settings& fixed) {
  const auto isFixed = [&](VkDynamicState state) {
    const VkPipelineDynamicStateCreateInfo* dynamic = info.pDynamicState;
    return !dynamic || std::ranges::count(api::items(dynamic->pDynamicStates, dynamic->dynamicStateCount), state) == 0;
  };
  if (const auto* blend = info.pColorBlendState; blend && isFixed(VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT)) {
    uint32_t bits = 0;
    uint32_t bit = 1;
    for (const auto& attachment : api::items(blend->pAttachments, blend->attachmentCount)) {
      if (attachment.blendEnable) bits |= bit;
      bit <<= 1;
    }
    fixed.blended = bits;
  }
  if (const auto* tests = info.pDepthStencilState) {
    if (isFixed(VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE)) fixed.depthTest = tests->depthTestEnable != VK_FALSE;
    if (isFixed(VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE)) fixed.depthWrite = tests->depthWriteEnable != VK_FALSE;
    if (isFixed(VK_DYNAMIC_STATE_DEPTH_COMPARE_OP)) fixed.depthOp = tests->depthCompareOp;
    if (isFixed(VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE)) fixed.stencilTest = tests->stencilTestEnable != VK_FALSE;
  }
}

void follow(const api::Record& command, Settings& set) {
  if (const auto* blend = command.get<api::CmdSetColorBlendEnableEXT>()) {
    uint32_t bits = set.blended.value_or(~0U);
    uint32_t bit = blend->firstAttachment < 32 ? 1U << blend->firstAttachment : 0;
    for (const VkBool32 on : api::items(blend->pColorBlendEnables, blend->attachmentCount)) {
      bits = on ? bits | bit : bits & ~bit;
      bit <<= 1;
    }
    set.blended = bits;
  } else if (const auto* test = command.get<api::CmdSetDepthTestEnable>()) {
    set.depthTest = test->depthTestEnable != VK_FALSE;
  } else if (const auto* write = command.get<api::CmdSetDepthWriteEnable>()) {
    set.depthWrite = write->depthWriteEnable != VK_FALSE;
  } else if (const auto* op = command.get<api::CmdSetDepthCompareOp>()) {
    set.depthOp = op->depthCompareOp;
  } else if (const auto* stencil = command.get<api::CmdSetStencilTestEnable>()) {
    set.stencilTest = stencil->stencilTestEnable != VK_FALSE;
  }
}

DrawState stateOf(Id shader, const Settings& fixed, const Settings& set) {
  const bool depthTest = fixed.depthTest.value_or(set.depthTest.value_or(true));
  const VkCompareOp depthOp = fixed.depthOp.value_or(set.depthOp.value_or(VK_COMPARE_OP_NEVER));
  return {.shader = shader,
          .blended = fixed.blended.value_or(set.blended.value_or(~0U)),
          .testsDepth = depthTest && depthOp != VK_COMPARE_OP_ALWAYS,
          .writesDepth = depthTest && fixed.depthWrite.value_or(set.depthWrite.value_or(true)),
          .testsStencil = fixed.stencilTest.value_or(set.stencilTest.value_or(true))};
}

}  // namespace

// A valid draw uses only state that its own command buffer has set, so nothing needs to be forgotten between them.
DrawStates::DrawStates(const Analysis& analysis) {
  const Model& model = analysis.model();
  std::unordered_map<Id, Settings> pipelines;
  Id shader = 0;
  Settings fixed;
  Settings set;
  bool stale = true;
  for (NodeIndex node = kRoot; node < model.tree().size(); ++node) {
    const model::Node& each = model.tree()[node];
    if (each.kind == model::NodeKind::Draw && std::exchange(stale, false)) {
      const DrawState state = stateOf(shader, fixed, set);
      if (changes_.empty() || changes_.back().second != state) changes_.emplace_back(node, state);
    }
    if (each.kind != model::NodeKind::Call) continue;
    stale = true;
    follow(each.call, set);
    const auto* bind = each.call.get<api::CmdBindPipeline>();
    if (bind && bind->pipelineBindPoint == VK_PIPELINE_BIND_POINT_GRAPHICS) {
      shader = api::idOf(bind->pipeline);
      const auto [place, isNew] = pipelines.try_emplace(shader);
      if (isNew)
        for (const VkGraphicsPipelineCreateInfo* part : state::graphicsPartsOf(model, {shader}))
          addPart(*part, place->second);
      fixed = place->second;
    }
#ifdef VK_EXT_shader_object
    const auto* shaders = each.call.get<api::CmdBindShadersEXT>();
    for (uint32_t i = 0; shaders && i < shaders->stageCount; ++i) {
      if (shaders->pStages[i] != VK_SHADER_STAGE_FRAGMENT_BIT) continue;
      shader = shaders->pShaders ? api::idOf(shaders->pShaders[i]) : 0;
      fixed = {};
    }
#endif
  }
}

DrawState DrawStates::at(NodeIndex draw) const {
  const auto after = std::ranges::upper_bound(changes_, draw, {}, &std::pair<NodeIndex, DrawState>::first);
  return after == changes_.begin() ? DrawState{} : (after - 1)->second;
}

}  // namespace vkscope::plugins::insights
