// Turns what a user types for an object or a shader into what the model knows.
#pragma once

#include "plugins/sdk/shader_names.h"

namespace vkscope::plugins::inspector {

// By id or debug name, among those of the types; with no types, among all. Fails with InvalidParams, with candidates.
state::Object objectNamed(const model::Model& model, std::string_view name, std::string_view noun,
                          const std::vector<VkObjectType>& types = {});

// "OBJECT", "OBJECT/fragment" or "OBJECT/shader2". With a node, also "fragment" alone, for the stage that it runs.
struct ShaderChoice {
  std::vector<NamedShader> all;      // Of that object.
  std::vector<NamedShader> fitting;  // Never empty.
};
ShaderChoice shadersNamed(const model::Model& model, std::string_view name, std::optional<model::NodeIndex> at = {});

// "pipeline31/shader1 (vertex), pipeline31/shader2 (fragment)"
std::string listShaders(const std::vector<NamedShader>& shaders);

}  // namespace vkscope::plugins::inspector
