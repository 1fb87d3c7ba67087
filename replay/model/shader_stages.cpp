#include "replay/model/shader_stages.h"

#include <algorithm>
#include <array>

#include "replay/api/structures.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::model {
namespace {

struct StageName {
  VkShaderStageFlagBits stage;
  const char* word;
  const char* title;
  SpvExecutionModel model;
};

// In the order in which they run.
constexpr std::array<StageName, 14> kStages{{
    {VK_SHADER_STAGE_TASK_BIT_EXT, "task", "Task", SpvExecutionModelTaskEXT},
    {VK_SHADER_STAGE_MESH_BIT_EXT, "mesh", "Mesh", SpvExecutionModelMeshEXT},
    {VK_SHADER_STAGE_VERTEX_BIT, "vertex", "Vertex", SpvExecutionModelVertex},
    {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, "tessellationControl", "Tessellation control",
     SpvExecutionModelTessellationControl},
    {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, "tessellationEvaluation", "Tessellation evaluation",
     SpvExecutionModelTessellationEvaluation},
    {VK_SHADER_STAGE_GEOMETRY_BIT, "geometry", "Geometry", SpvExecutionModelGeometry},
    {VK_SHADER_STAGE_FRAGMENT_BIT, "fragment", "Fragment", SpvExecutionModelFragment},
    {VK_SHADER_STAGE_COMPUTE_BIT, "compute", "Compute", SpvExecutionModelGLCompute},
    {VK_SHADER_STAGE_RAYGEN_BIT_KHR, "rayGeneration", "Ray generation", SpvExecutionModelRayGenerationKHR},
    {VK_SHADER_STAGE_INTERSECTION_BIT_KHR, "intersection", "Intersection", SpvExecutionModelIntersectionKHR},
    {VK_SHADER_STAGE_ANY_HIT_BIT_KHR, "anyHit", "Any hit", SpvExecutionModelAnyHitKHR},
    {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, "closestHit", "Closest hit", SpvExecutionModelClosestHitKHR},
    {VK_SHADER_STAGE_MISS_BIT_KHR, "miss", "Miss", SpvExecutionModelMissKHR},
    {VK_SHADER_STAGE_CALLABLE_BIT_KHR, "callable", "Callable", SpvExecutionModelCallableKHR},
}};

template <class Info>
std::span<const uint32_t> codeIn(const Info* info) {
  if (!info) return {};
  return api::items(static_cast<const uint32_t*>(info->pCode), info->codeSize / sizeof(uint32_t));
}

}  // namespace

std::vector<ShaderStage> stagesOf(const state::Objects& all, std::vector<api::Id> objects) {
  std::vector<ShaderStage> stages;
  const auto add = [&](std::span<const VkPipelineShaderStageCreateInfo> infos) {
    for (const auto& info : infos) {
      const auto* code = info.module ? all.infoOf<api::CreateShaderModule>(info.module)
                                     : api::findChained<VkShaderModuleCreateInfo>(
                                           info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
      stages.push_back({info.stage,
                        {},
                        {},
                        api::textOf(info.pName),
                        api::idOf(info.module),
                        codeIn(code),
                        info.pSpecializationInfo});
    }
  };
  for (const state::Object* object : state::withLibraries(all, std::move(objects))) {
    if (const auto* compute = object->creation.get<api::CreateComputePipelines>()) {
      add({&compute->pCreateInfos[object->index].stage, 1});
    } else if (const VkGraphicsPipelineCreateInfo* graphics = state::graphicsInfoOf(*object)) {
      add(api::items(graphics->pStages, graphics->stageCount));
    } else if (const auto* rays = object->creation.get<api::CreateRayTracingPipelinesKHR>()) {
      const VkRayTracingPipelineCreateInfoKHR& info = rays->pCreateInfos[object->index];
      add(api::items(info.pStages, info.stageCount));
#ifdef VK_EXT_shader_object
    } else if (const auto* shaders = object->creation.get<api::CreateShadersEXT>()) {
      const VkShaderCreateInfoEXT& info = shaders->pCreateInfos[object->index];
      stages.push_back({info.stage,
                        {},
                        {},
                        api::textOf(info.pName),
                        object->id,
                        codeIn(info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT ? &info : nullptr),
                        info.pSpecializationInfo});
#endif
    }
  }

  std::vector<ShaderStage> ordered;
  for (const StageName& name : kStages) {
    for (ShaderStage& stage : stages) {
      if (stage.stage != name.stage) continue;
      stage.word = name.word;
      stage.title = name.title;
      ordered.push_back(stage);
    }
  }
  return ordered;
}

std::optional<SpvExecutionModel> executionModelOf(VkShaderStageFlagBits stage) {
  const auto* name = std::ranges::find(kStages, stage, &StageName::stage);
  return name == kStages.end() ? std::nullopt : std::optional(name->model);
}

std::optional<size_t> entryOf(const ShaderStage& stage, const spirv::ControlFlow& flow) {
  const std::optional<SpvExecutionModel> model = executionModelOf(stage.stage);
  return model ? flow.entryOf(*model, stage.entryPoint) : std::nullopt;
}

}  // namespace vkscope::model
