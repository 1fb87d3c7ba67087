// Draws with tessellation, geometry, task and mesh shaders.
#pragma once

#include "tests/scenes/pipelines.h"

namespace vkscope::scenes {

// For a scene with task and mesh shaders.
inline Options withMeshShaders() {
  VkPhysicalDeviceMeshShaderFeaturesEXT meshes{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, nullptr,
                                               VK_TRUE, VK_TRUE};
  return {.extensions = {VK_EXT_MESH_SHADER_EXTENSION_NAME}, .features = [meshes](Features& features) mutable {
            features.vulkan13.maintenance4 = VK_TRUE;
            features.vulkan13.pNext = &meshes;
          }};
}

// Puts these stages before the fragment shader, and after the vertex shader unless one is a mesh shader.
inline std::function<void(GraphicsState&)> withStages(const std::vector<VkPipelineShaderStageCreateInfo>& stages) {
  return [stages, all = stages](GraphicsState& state) mutable {
    static constexpr VkPipelineTessellationStateCreateInfo kPatches{
        VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO, nullptr, 0, 3};
    all = stages;
    all.push_back(state.info.pStages[1]);
    if (stages.back().stage != VK_SHADER_STAGE_MESH_BIT_EXT) all.push_back(state.info.pStages[0]);
    state.info.stageCount = countOf(all);
    state.info.pStages = all.data();
    if (stages[0].stage != VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) return;
    state.inputAssembly.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    state.info.pTessellationState = &kPatches;
  };
}

}  // namespace vkscope::scenes
