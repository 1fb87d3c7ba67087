#include "plugins/sdk/shader_names.h"

#include "replay/api/structures.h"

namespace vkscope::plugins {

std::vector<NamedShader> shadersOf(const model::Model& model, api::Id object) {
  if (const auto* module = model.infoOf<api::CreateShaderModule>(object))
    return {{{model.idText(object), model.nameOf(object)},
             {.module = object, .code = api::items(module->pCode, module->codeSize / sizeof(uint32_t))}}};
  std::vector<NamedShader> shaders;
  for (const model::ShaderStage& stage : model::stagesOf(model, {object}))
    shaders.push_back({{text("{}/shader{}", model.idText(object), shaders.size() + 1),
                        text("{}: {} ({})", stage.title, stage.module ? model.nameOf(stage.module) : "inline code",
                             stage.entryPoint)},
                       stage});
  return shaders;
}

}  // namespace vkscope::plugins
