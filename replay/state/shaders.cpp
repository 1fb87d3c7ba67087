#include "replay/state/shaders.h"

#include <algorithm>

#include "replay/api/structures.h"

namespace vkscope::state {
namespace {

void merge(ShaderUse& use, const ShaderUse& other) {
  use.bindings.insert(use.bindings.end(), other.bindings.begin(), other.bindings.end());
  use.usesDeviceAddresses |= other.usesDeviceAddresses;
  use.writesDeviceAddresses |= other.writesDeviceAddresses;
  use.usesStructureAddresses |= other.usesStructureAddresses;
  use.unknown |= other.unknown;
}

ShaderUse useOfCode(const void* code, size_t bytes) {
  const auto reflection = spirv::reflect(api::items(static_cast<const uint32_t*>(code), bytes / sizeof(uint32_t)));
  return {reflection.value_or(spirv::Reflection{}), !reflection};
}

}  // namespace

const ShaderUse& ShaderUses::of(const Objects& objects, Id pipelineOrShader) {
  // The empty entry also ends the recursion, should a damaged trace make a pipeline its own library.
  const auto [place, isNew] = uses_.try_emplace(pipelineOrShader);
  ShaderUse& entry = place->second;
  const Object* object = isNew ? objects.find(pipelineOrShader) : nullptr;
  if (!object) return entry;

  ShaderUse use;
  // What an object is made of is older than it, which bounds the depth.
  const auto addObject = [&](Id part) { merge(use, part < pipelineOrShader ? of(objects, part) : ShaderUse{}); };
  const auto addStages = [&](std::span<const VkPipelineShaderStageCreateInfo> stages) {
    for (const VkPipelineShaderStageCreateInfo& stage : stages) {
      const auto* code =
          api::findChained<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
      if (stage.module) {
        addObject(api::idOf(stage.module));
      } else {
        merge(use, code ? useOfCode(code->pCode, code->codeSize) : ShaderUse{.unknown = true});
      }
    }
  };
  const auto addLibraries = [&](const VkPipelineLibraryCreateInfoKHR* linked) {
    if (!linked) return;
    for (VkPipeline library : api::items(linked->pLibraries, linked->libraryCount)) addObject(api::idOf(library));
  };

  const api::Record& creation = object->creation;
  if (const auto* module = creation.get<api::CreateShaderModule>()) {
    use = useOfCode(module->pCreateInfo->pCode, module->pCreateInfo->codeSize);
  } else if (const auto* compute = creation.get<api::CreateComputePipelines>()) {
    addStages({&compute->pCreateInfos[object->index].stage, 1});
  } else if (const auto* graphics = creation.get<api::CreateGraphicsPipelines>()) {
    const VkGraphicsPipelineCreateInfo& info = graphics->pCreateInfos[object->index];
    addStages(api::items(info.pStages, info.stageCount));
    addLibraries(api::findChained<VkPipelineLibraryCreateInfoKHR>(info.pNext,
                                                                  VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR));
  } else if (const auto* rays = creation.get<api::CreateRayTracingPipelinesKHR>()) {
    const VkRayTracingPipelineCreateInfoKHR& info = rays->pCreateInfos[object->index];
    addStages(api::items(info.pStages, info.stageCount));
    addLibraries(info.pLibraryInfo);
#ifdef VK_EXT_shader_object
  } else if (const auto* shaders = creation.get<api::CreateShadersEXT>()) {
    use = useOfCode(shaders->pCreateInfos[object->index].pCode, shaders->pCreateInfos[object->index].codeSize);
#endif
  }
  std::ranges::sort(use.bindings);
  use.bindings.erase(std::unique(use.bindings.begin(), use.bindings.end()), use.bindings.end());
  return entry = std::move(use);
}

}  // namespace vkscope::state
