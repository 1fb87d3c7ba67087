#include "replay/model/synchronisation/scopes.h"

#include <vector>

namespace vkscope::model::sync {
namespace {

constexpr Stages kTop = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT;
constexpr Stages kBottom = VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
constexpr Stages kVertexInput = VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT | VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT;
constexpr Stages kPreRasterization =
    VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT |
    VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT | VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT |
    VK_PIPELINE_STAGE_2_TASK_SHADER_BIT_EXT | VK_PIPELINE_STAGE_2_MESH_SHADER_BIT_EXT;
constexpr Stages kTransfer = VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_BLIT_BIT |
                             VK_PIPELINE_STAGE_2_RESOLVE_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT |
                             VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_COPY_BIT_KHR;
constexpr Stages kGraphics =
    VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT | kVertexInput | kPreRasterization |
    VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT | VK_PIPELINE_STAGE_2_CONDITIONAL_RENDERING_BIT_EXT |
    VK_PIPELINE_STAGE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR |
    VK_PIPELINE_STAGE_2_FRAGMENT_DENSITY_PROCESS_BIT_EXT | VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT |
    VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT |
    VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT;

// Each in its logical order.
const std::vector<std::vector<Stages>>& pipelines() {
  static const std::vector<std::vector<Stages>> kPipelines = [] {
    constexpr Stages kIndirect = VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT;
    constexpr Stages kRate = VK_PIPELINE_STAGE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;
    std::vector<std::vector<Stages>> all{
        {kIndirect, VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT, VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT,
         VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT, VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT,
         VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT, VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT,
         VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT, kRate},
        {kIndirect, VK_PIPELINE_STAGE_2_TASK_SHADER_BIT_EXT, VK_PIPELINE_STAGE_2_MESH_SHADER_BIT_EXT, kRate},
        {VK_PIPELINE_STAGE_2_FRAGMENT_DENSITY_PROCESS_BIT_EXT}};
    for (std::vector<Stages>& graphics : all)
      graphics.insert(graphics.end(),
                      {VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT, VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT,
                       VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT, VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT});
    all.push_back({kIndirect, VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT});
    all.push_back({kIndirect, VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR});
    return all;
  }();
  return kPipelines;
}

// The stages from the first that is among `stages` on.
template <class Iterator>
Stages onwardFrom(Stages stages, Iterator stage, const Iterator& end) {
  Stages onward = 0;
  for (; stage != end; ++stage)
    if (onward || (*stage & stages)) onward |= *stage;
  return onward;
}

Accesses singleAccesses(Accesses accesses) {
  if (accesses & VK_ACCESS_2_MEMORY_READ_BIT) accesses |= ~kWrites;
  if (accesses & VK_ACCESS_2_MEMORY_WRITE_BIT) accesses |= kWrites;
  if (accesses & VK_ACCESS_2_SHADER_READ_BIT)
    accesses |= VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_READ_BIT |
                VK_ACCESS_2_SHADER_BINDING_TABLE_READ_BIT_KHR;
  if (accesses & VK_ACCESS_2_SHADER_WRITE_BIT) accesses |= VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
  return accesses;
}

}  // namespace

Stages singleStages(Stages stages) {
  const auto replace = [&](Stages group, Stages members) {
    if (stages & group) stages = (stages & ~group) | members;
  };
  replace(VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT, kGraphics);
  replace(VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT, kTransfer);
  replace(VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT, kVertexInput);
  replace(VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT, kPreRasterization);
  replace(VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, kEveryStage);
  return stages & kEveryStage;
}

// Whatever holds back all commands holds back a later barrier too, so every source has the top of the pipe.
Scope sourceScope(Stages stages, Accesses accesses) {
  const Stages single = singleStages(stages);
  Scope scope{stages, single & kBottom ? kEveryStage : single | kTop, single, singleAccesses(accesses)};
  for (const auto& pipeline : pipelines()) scope.execution |= onwardFrom(single, pipeline.rbegin(), pipeline.rend());
  return scope;
}

// Whatever waits for all commands waits for an earlier barrier too, so every destination has the bottom.
Scope destinationScope(Stages stages, Accesses accesses) {
  const Stages single = singleStages(stages);
  Scope scope{stages, single & kTop ? kEveryStage : single | kBottom, single, singleAccesses(accesses)};
  for (const auto& pipeline : pipelines()) scope.execution |= onwardFrom(single, pipeline.begin(), pipeline.end());
  return scope;
}

}  // namespace vkscope::model::sync
