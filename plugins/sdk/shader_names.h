// The ids and labels by which methods know shaders.
#pragma once

#include "protocol/parts/pipeline_objects.h"
#include "replay/model/model.h"
#include "replay/model/shader_stages.h"

namespace vkscope::plugins {

struct NamedShader {
  protocol::ShaderName name;
  model::ShaderStage stage;  // Of a module alone, only its code.
};

// Of a pipeline with its libraries, of a shader object, or of a module. None for any other object.
std::vector<NamedShader> shadersOf(const model::Model& model, api::Id object);

}  // namespace vkscope::plugins
