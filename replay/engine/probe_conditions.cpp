#include "replay/engine/probe_conditions.h"

#include "replay/api/structures.h"
#include "replay/model/shader_stages.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::engine {
namespace {

bool everSetsAlphaToCoverage(const model::Tree& tree) {
  for (model::NodeIndex node = 0; node < tree.size(); ++node) {
    if (tree[node].kind != model::NodeKind::Call) continue;
    const auto* set = tree[node].call.get<api::CmdSetAlphaToCoverageEnableEXT>();
    if (set && set->alphaToCoverageEnable) return true;
  }
  return false;
}

bool mayLoopDepth(const model::Model& model) {
  constexpr VkImageUsageFlags kBoth =
      VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT;
  return std::ranges::any_of(model.resources(), [](const model::Resource& each) {
    return each.image && (each.image->usage & kBoth) == kBoth;
  });
}

}  // namespace

std::string whyNoSubgroups(const ReplayDevice& device, VkShaderStageFlagBits stage) {
  constexpr VkShaderStageFlags kSteady = VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_COMPUTE_BIT |
                                         VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
  constexpr VkSubgroupFeatureFlags kOperations = VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
  if (!(stage & kSteady)) return "a device may regroup the invocations of ray tracing stages as they run";
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 question{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  if (device.offer.enables("VK_VERSION_1_1"))
    device.instanceVk.call<api::GetPhysicalDeviceProperties2>(device.physical, &question);
  if ((subgroups.supportedStages & stage) && (subgroups.supportedOperations & kOperations) == kOperations) return {};
  return "the device has no subgroup ballots and sums in that stage";
}

spirv::EarlyTestsState earlyTestsStateOf(const model::Model& model, const std::vector<api::Id>& objects) {
  const std::vector<const VkGraphicsPipelineCreateInfo*> parts = state::graphicsPartsOf(model, objects);
  // All the state of shader objects is dynamic.
  const auto isDynamic = [&](VkDynamicState state) {
    return parts.empty() || std::ranges::any_of(parts, [&](const auto* part) {
             const VkPipelineDynamicStateCreateInfo* dynamic = part->pDynamicState;
             return dynamic &&
                    std::ranges::count(api::items(dynamic->pDynamicStates, dynamic->dynamicStateCount), state);
           });
  };
  const bool stencil = isDynamic(VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE);
  spirv::EarlyTestsState state{
      .tests = stencil || isDynamic(VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE) ||
               isDynamic(VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE),
      .writes = stencil || isDynamic(VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE),
      .allowed = !mayLoopDepth(model) &&
                 !(isDynamic(VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT) && everSetsAlphaToCoverage(model.tree()))};
  for (const VkGraphicsPipelineCreateInfo* info : parts) {
    if (const VkPipelineDepthStencilStateCreateInfo* tests = info->pDepthStencilState) {
      state.tests |= tests->depthTestEnable || tests->depthBoundsTestEnable || tests->stencilTestEnable;
      state.writes |= tests->depthWriteEnable || tests->stencilTestEnable;
    }
    if (info->pMultisampleState && info->pMultisampleState->alphaToCoverageEnable) state.allowed = false;
  }
  return state;
}

bool fragmentsKnowPrimitives(const model::Model& model, const model::CommandState& state, const ReplayDevice& device) {
  return device.features.geometryShader &&
         std::ranges::none_of(model::stagesOf(model, state.shaders), [](const model::ShaderStage& each) {
           return each.stage == VK_SHADER_STAGE_GEOMETRY_BIT || each.stage == VK_SHADER_STAGE_MESH_BIT_EXT;
         });
}

}  // namespace vkscope::engine
