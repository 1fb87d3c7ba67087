#include "replay/state/shaders.h"

#include <algorithm>

#include "replay/api/structures.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::state {
namespace {

void merge(ShaderUse& use, const ShaderUse& other) {
  use.bindings.insert(use.bindings.end(), other.bindings.begin(), other.bindings.end());
  use.usesDeviceAddresses |= other.usesDeviceAddresses;
  use.writesDeviceAddresses |= other.writesDeviceAddresses;
  use.usesStructureAddresses |= other.usesStructureAddresses;
  use.unknown |= other.unknown;
  use.stages |= other.stages;
  if (other.vertexBindings) use.vertexBindings = other.vertexBindings;
  use.addressStages |= other.addressStages;
  for (const StagedBinding& binding : other.staged) {
    const auto same = std::ranges::find_if(use.staged, [&](const spirv::BindingUse& each) { return each == binding; });
    if (same == use.staged.end()) {
      use.staged.push_back(binding);
    } else {
      same->stages |= binding.stages;
    }
  }
}

VkPipelineStageFlags2 pipelineStageOf(VkShaderStageFlagBits stage) {
  switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT;
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT: return VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT;
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT;
    case VK_SHADER_STAGE_GEOMETRY_BIT: return VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT;
    case VK_SHADER_STAGE_FRAGMENT_BIT: return VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
    case VK_SHADER_STAGE_COMPUTE_BIT: return VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
    case VK_SHADER_STAGE_TASK_BIT_EXT: return VK_PIPELINE_STAGE_2_TASK_SHADER_BIT_EXT;
    case VK_SHADER_STAGE_MESH_BIT_EXT: return VK_PIPELINE_STAGE_2_MESH_SHADER_BIT_EXT;
    default: return VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR;
  }
}

ShaderUse inStage(ShaderUse use, VkShaderStageFlagBits stage) {
  use.stages = pipelineStageOf(stage);
  if (use.usesDeviceAddresses || use.usesStructureAddresses || use.unknown) use.addressStages = use.stages;
  for (const spirv::BindingUse& binding : use.bindings) use.staged.push_back({binding, use.stages});
  return use;
}

// A trace has no vertex input state where that is dynamic, or is left to a library.
std::optional<std::vector<uint32_t>> vertexBindingsOf(const VkGraphicsPipelineCreateInfo& info) {
  const VkPipelineVertexInputStateCreateInfo* input = info.pVertexInputState;
  if (!input) return std::nullopt;
  std::vector<uint32_t> bindings;
  for (const auto& each : api::items(input->pVertexAttributeDescriptions, input->vertexAttributeDescriptionCount))
    bindings.push_back(each.binding);
  return bindings;
}

ShaderUse useOfCode(const void* code, size_t bytes) {
  const auto reflection = spirv::reflect(api::items(static_cast<const uint32_t*>(code), bytes / sizeof(uint32_t)));
  return {reflection.value_or(spirv::Reflection{}), !reflection};
}

const ShaderUse& findUse(const Objects& objects, std::unordered_map<Id, ShaderUse>& uses, Id pipelineOrShader,
                         unsigned depth) {
  constexpr unsigned kDeepestLibrary = 64;
  // The empty entry also ends the recursion, should a damaged trace make a pipeline its own library.
  const auto [place, isNew] = uses.try_emplace(pipelineOrShader);
  ShaderUse& entry = place->second;
  const Object* object = isNew ? objects.find(pipelineOrShader) : nullptr;
  if (!object) return entry;

  ShaderUse use;
  // What an object is made of is older than it.
  const auto useOf = [&](Id part) {
    if (depth >= kDeepestLibrary) return ShaderUse{.unknown = true};
    return part < pipelineOrShader ? findUse(objects, uses, part, depth + 1) : ShaderUse{};
  };
  const auto addStages = [&](std::span<const VkPipelineShaderStageCreateInfo> stages) {
    for (const VkPipelineShaderStageCreateInfo& stage : stages) {
      const auto* code =
          api::findChained<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
      if (stage.module) {
        merge(use, inStage(useOf(api::idOf(stage.module)), stage.stage));
      } else {
        merge(use, inStage(code ? useOfCode(code->pCode, code->codeSize) : ShaderUse{.unknown = true}, stage.stage));
      }
    }
  };

  const api::Record& creation = object->creation;
  if (const auto* module = creation.get<api::CreateShaderModule>()) {
    use = useOfCode(module->pCreateInfo->pCode, module->pCreateInfo->codeSize);
  } else if (const auto* compute = creation.get<api::CreateComputePipelines>()) {
    addStages({&compute->pCreateInfos[object->index].stage, 1});
  } else if (const auto* graphics = creation.get<api::CreateGraphicsPipelines>()) {
    const VkGraphicsPipelineCreateInfo& info = graphics->pCreateInfos[object->index];
    addStages(api::items(info.pStages, info.stageCount));
    use.vertexBindings = vertexBindingsOf(info);
  } else if (const auto* rays = creation.get<api::CreateRayTracingPipelinesKHR>()) {
    const VkRayTracingPipelineCreateInfoKHR& info = rays->pCreateInfos[object->index];
    addStages(api::items(info.pStages, info.stageCount));
#ifdef VK_EXT_shader_object
  } else if (const auto* shaders = creation.get<api::CreateShadersEXT>()) {
    const VkShaderCreateInfoEXT& info = shaders->pCreateInfos[object->index];
    use = inStage(useOfCode(info.pCode, info.codeSize), info.stage);
#endif
  }
  for (VkPipeline library : librariesOf(*object)) merge(use, useOf(api::idOf(library)));
  std::ranges::sort(use.bindings);
  use.bindings.erase(std::unique(use.bindings.begin(), use.bindings.end()), use.bindings.end());
  return entry = std::move(use);
}

}  // namespace

const ShaderUse& ShaderUses::of(const Objects& objects, Id pipelineOrShader) {
  return findUse(objects, uses_, pipelineOrShader, 0);
}

}  // namespace vkscope::state
