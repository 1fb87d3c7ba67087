#include "replay/engine/bound_shaders.h"

namespace vkscope::engine {

void BoundShaders::follow(const api::Record& command) {
  state::followShaderBinds(command, points_, [](Point& point) {
    if (point.pipeline) point.variant = nullptr;
    point.mixed = point.variant != nullptr;
  });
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
