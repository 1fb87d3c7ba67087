#include "replay/model/code_edits.h"

#include <algorithm>

#include "replay/api/structures.h"
#include "replay/model/model.h"

namespace vkscope::model {

void replaceCode(Model& model, const CodeEdits& edits) {
  const auto replace = [&](const auto* info) {
    if (!info) return;
    const auto code = api::items(static_cast<const uint32_t*>(info->pCode), info->codeSize / sizeof(uint32_t));
    const auto found =
        std::ranges::find_if(edits, [&](const CodeEdit& each) { return std::ranges::equal(each.original, code); });
    if (found == edits.end()) return;
    api::edit(*info).pCode = found->code.data();
    api::edit(*info).codeSize = found->code.size() * sizeof(uint32_t);
  };
  const auto replaceInline = [&](const VkPipelineShaderStageCreateInfo* stages, uint32_t count) {
    for (const VkPipelineShaderStageCreateInfo& stage : api::items(stages, count))
      replace(api::findChained<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO));
  };
  for (const auto& [id, object] : model.objects()) {
    const api::Record& creation = object.creation;
    if (const auto* module = creation.get<api::CreateShaderModule>()) {
      replace(module->pCreateInfo);
    } else if (const auto* compute = creation.get<api::CreateComputePipelines>()) {
      replaceInline(&compute->pCreateInfos[object.index].stage, 1);
    } else if (const auto* graphics = creation.get<api::CreateGraphicsPipelines>()) {
      replaceInline(graphics->pCreateInfos[object.index].pStages, graphics->pCreateInfos[object.index].stageCount);
    } else if (const auto* rays = creation.get<api::CreateRayTracingPipelinesKHR>()) {
      replaceInline(rays->pCreateInfos[object.index].pStages, rays->pCreateInfos[object.index].stageCount);
#ifdef VK_EXT_shader_object
    } else if (const auto* shaders = creation.get<api::CreateShadersEXT>()) {
      const VkShaderCreateInfoEXT& info = shaders->pCreateInfos[object.index];
      if (info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT) replace(&info);
#endif
    }
  }
}

}  // namespace vkscope::model
