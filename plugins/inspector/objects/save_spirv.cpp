#include "plugins/inspector/objects/save_spirv.h"

#include "plugins/inspector/objects/named.h"

namespace vkscope::plugins {

Saving saveSpirv(Context& context, const protocol::SaveResourceParams& params) {
  const model::Model& model = context.session(params.trace).model();
  const auto at = params.at ? std::optional(model.tree().find(*params.at)) : std::nullopt;
  const auto shaders = inspector::shadersNamed(model, params.resource, at).fitting;
  if (shaders.size() > 1)
    fail(ErrorCode::InvalidParams, "\"{}\" is {} shaders; choose one: {}", params.resource, shaders.size(),
         inspector::listShaders(shaders));
  const auto& [name, stage] = shaders[0];
  if (stage.code.empty())
    fail(ErrorCode::Unsupported, "for {} the program gave the driver a binary or an identifier, not SPIR-V", name.id);
  const ByteSpan code = bytesOf(stage.code.data(), stage.code.size());
  return {{code.begin(), code.end()},
          {.resource = stage.module ? model.nameOf(stage.module) : name.id, .resourceId = name.id}};
}

}  // namespace vkscope::plugins
