// The facts of pipelines and render passes.
#pragma once

#include "plugins/compare/fact_writer.h"

namespace vkscope::plugins::compare {

// Of a draw.
void addDrawState(Writer& out, const model::Model& model, const model::CommandState& state);
// What a pipeline or a shader object says beyond model::FixedState, which is mostly from extensions.
void addOtherState(Writer& out, const model::Model& model, api::Id object);
// From the command that begins it.
void addRenderPass(Writer& out, const model::Model& model, const api::Record& begin);

}  // namespace vkscope::plugins::compare
