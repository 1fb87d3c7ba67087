// What the commands that bind pipelines and shader objects mean.
#pragma once

#include <map>
#include <vector>

#include "replay/state/objects.h"

namespace vkscope::state {

// At one bind point. A pipeline and shader objects take each other's place.
struct ShaderBinds {
  Id pipeline = 0;
  std::map<VkShaderStageFlagBits, Id> shaders;  // Zero for a stage that was bound to nothing.

  std::vector<Id> objects() const {
    if (pipeline) return {pipeline};
    std::vector<Id> ids;
    for (const auto& [stage, id] : shaders)
      if (id) ids.push_back(id);
    return ids;
  }
};

// Of any command. A `Point` is a ShaderBinds, and `changed` is given each that the command binds to.
template <class Point, class Changed = void (*)(Point&)>
void followShaderBinds(
    const api::Record& command, std::map<VkPipelineBindPoint, Point>& points, Changed changed = [](Point&) {}) {
  if (const auto* bind = command.get<api::CmdBindPipeline>()) {
    Point& point = points[bind->pipelineBindPoint];
    point.pipeline = api::idOf(bind->pipeline);
    point.shaders.clear();
    changed(point);
  }
#ifdef VK_EXT_shader_object
  const auto* bind = command.get<api::CmdBindShadersEXT>();
  for (uint32_t i = 0; bind && i < bind->stageCount; ++i) {
    const bool computes = bind->pStages[i] == VK_SHADER_STAGE_COMPUTE_BIT;
    Point& point = points[computes ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS];
    point.pipeline = 0;
    point.shaders[bind->pStages[i]] = bind->pShaders ? api::idOf(bind->pShaders[i]) : 0;
    changed(point);
  }
#endif
}

}  // namespace vkscope::state
