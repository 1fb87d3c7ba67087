#include "replay/engine/bound_shaders.h"

namespace vkscope::engine {

void BoundShaders::follow(const api::Record& command) {
  if (const auto* bind = command.get<api::CmdBindPipeline>())
    points_[bind->pipelineBindPoint] = {api::idOf(bind->pipeline)};
#ifdef VK_EXT_shader_object
  if (const auto* bind = command.get<api::CmdBindShadersEXT>()) {
    for (uint32_t i = 0; i < bind->stageCount; ++i) {
      const VkShaderStageFlagBits stage = bind->pStages[i];
      Point& point = points_[stage == VK_SHADER_STAGE_COMPUTE_BIT ? VK_PIPELINE_BIND_POINT_COMPUTE
                                                                  : VK_PIPELINE_BIND_POINT_GRAPHICS];
      point.pipeline = 0;
      point.shaders[stage] = bind->pShaders ? api::idOf(bind->pShaders[i]) : 0;
      point.mixed = point.variant != nullptr;
    }
  }
#endif
}

// A variant has the same layout and dynamic state, so all else that is bound or set stays.
void BoundShaders::use(VkPipelineBindPoint bindPoint, ShaderVariant* variant) {
  Point& point = points_[bindPoint];
  if (point.variant == variant && !point.mixed) return;
  point.variant = variant;
  point.mixed = false;
  const LiveObjects::Using scope(objects_, variant);
  if (point.pipeline)
    vk_.call<api::CmdBindPipeline>(commands_, bindPoint,
                                   objects_.get<VkPipeline>(VK_OBJECT_TYPE_PIPELINE, point.pipeline));
#ifdef VK_EXT_shader_object
  for (const auto& [stage, id] : point.shaders) {
    if (!id) continue;
    auto* const shader = objects_.get<VkShaderEXT>(VK_OBJECT_TYPE_SHADER_EXT, id);
    vk_.call<api::CmdBindShadersEXT>(commands_, 1U, &stage, &shader);
  }
#endif
}

}  // namespace vkscope::engine
