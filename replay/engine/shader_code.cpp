#include "replay/engine/shader_code.h"

#include "replay/api/structures.h"

namespace vkscope::engine {

std::list<spirv::Words> rewriteShaders(api::RecordCopy& creation, AddressTable& addresses,
                                       const std::function<void(spirv::Module&)>& probe) {
  std::list<spirv::Words> rewritten;
  const auto rewrite = [&](const auto& info) {
    auto module =
        spirv::Module::parse(api::items(static_cast<const uint32_t*>(info.pCode), info.codeSize / sizeof(uint32_t)));
    if (!module) return;
    if (probe) probe(*module);
    const bool changed = module->stripNonSemantic() || probe;
    if (!spirv::translateAddresses(*module, [&] { return addresses.describe(*module); }) && !changed) return;
    const spirv::Words& words = rewritten.emplace_back(module->words());
    api::edit(info).pCode = words.data();
    api::edit(info).codeSize = words.size() * sizeof(uint32_t);
  };
  const auto rewriteStages = [&](std::span<const VkPipelineShaderStageCreateInfo> stages) {
    for (const VkPipelineShaderStageCreateInfo& stage : stages)
      if (const auto* code =
              api::findChained<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO))
        rewrite(*code);
  };
  const auto rewritePipelines = [&](const auto* call) {
    if (!call) return;
    for (const auto& info : api::items(call->pCreateInfos, call->createInfoCount)) {
      if constexpr (requires { info.stage; })
        rewriteStages({&info.stage, 1});
      else
        rewriteStages(api::items(info.pStages, info.stageCount));
    }
  };

  const api::Record& record = creation.record();
  if (const auto* module = record.get<api::CreateShaderModule>()) rewrite(*module->pCreateInfo);
  rewritePipelines(record.get<api::CreateComputePipelines>());
  rewritePipelines(record.get<api::CreateGraphicsPipelines>());
  rewritePipelines(record.get<api::CreateRayTracingPipelinesKHR>());
#ifdef VK_EXT_shader_object
  if (const auto* shaders = record.get<api::CreateShadersEXT>()) {
    for (VkShaderCreateInfoEXT& info : api::editItems(shaders->pCreateInfos, shaders->createInfoCount)) {
      if (info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT) {
        rewrite(info);
      } else if (info.pCode) {
        // A binary must be aligned to 16 bytes, as an allocation is and a record is not.
        info.pCode = std::memcpy(rewritten.emplace_back((info.codeSize / sizeof(uint32_t)) + 1).data(), info.pCode,
                                 info.codeSize);
      }
    }
  }
#endif
  return rewritten;
}

std::vector<std::span<const uint32_t>> codeOf(const state::Objects& objects, api::Id pipelineOrShader) {
  std::vector<std::span<const uint32_t>> all;
  const auto add = [&](const auto* info) {
    all.push_back(info ? api::items(static_cast<const uint32_t*>(info->pCode), info->codeSize / sizeof(uint32_t))
                       : std::span<const uint32_t>());
  };
  const auto addStages = [&](std::span<const VkPipelineShaderStageCreateInfo> stages) {
    for (const VkPipelineShaderStageCreateInfo& stage : stages)
      add(stage.module
              ? objects.infoOf<api::CreateShaderModule>(stage.module)
              : api::findChained<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO));
  };
  // A library is older than its pipeline, which bounds the depth in a damaged trace.
  const auto addLibraries = [&](const VkPipelineLibraryCreateInfoKHR* linked) {
    if (!linked) return;
    for (VkPipeline library : api::items(linked->pLibraries, linked->libraryCount))
      if (api::idOf(library) < pipelineOrShader)
        std::ranges::copy(codeOf(objects, api::idOf(library)), std::back_inserter(all));
  };

  const state::Object* object = objects.find(pipelineOrShader);
  if (!object) return all;
  if (const auto* compute = object->creation.get<api::CreateComputePipelines>()) {
    addStages({&compute->pCreateInfos[object->index].stage, 1});
  } else if (const auto* graphics = object->creation.get<api::CreateGraphicsPipelines>()) {
    const VkGraphicsPipelineCreateInfo& info = graphics->pCreateInfos[object->index];
    addStages(api::items(info.pStages, info.stageCount));
    addLibraries(api::findChained<VkPipelineLibraryCreateInfoKHR>(info.pNext,
                                                                  VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR));
  } else if (const auto* rays = object->creation.get<api::CreateRayTracingPipelinesKHR>()) {
    const VkRayTracingPipelineCreateInfoKHR& info = rays->pCreateInfos[object->index];
    addStages(api::items(info.pStages, info.stageCount));
    addLibraries(info.pLibraryInfo);
#ifdef VK_EXT_shader_object
  } else if (const auto* shaders = object->creation.get<api::CreateShadersEXT>()) {
    add(&shaders->pCreateInfos[object->index]);
#endif
  }
  return all;
}

}  // namespace vkscope::engine
