// Which of a draw's shaders hands its vertices to the rasteriser.
#pragma once

#include "replay/model/shader_stages.h"

namespace vkscope::model {

// Of stages in the order of `stagesOf`. Nothing for those of a dispatch.
inline std::optional<ShaderStage> lastBeforeRasterisation(const std::vector<ShaderStage>& stages) {
  constexpr VkShaderStageFlags kGeometry = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT |
                                           VK_SHADER_STAGE_GEOMETRY_BIT | VK_SHADER_STAGE_MESH_BIT_EXT;
  std::optional<ShaderStage> last;
  for (const ShaderStage& each : stages)
    if (each.stage & kGeometry) last = each;
  return last;
}

}  // namespace vkscope::model
