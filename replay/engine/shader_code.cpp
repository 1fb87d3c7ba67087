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

}  // namespace vkscope::engine
