// The stages of a pipeline, or of shader objects, with their code.
#pragma once

#include "replay/spirv/control_flow.h"
#include "replay/state/objects.h"

namespace vkscope::model {

// It points into the model.
struct ShaderStage {
  VkShaderStageFlagBits stage{};
  std::string_view word;   // "tessellationControl": the protocol's.
  std::string_view title;  // "Tessellation control"
  std::string_view entryPoint;
  api::Id module = 0;              // Or the shader object. Zero when the pipeline was given the code itself.
  std::span<const uint32_t> code;  // Empty when the program gave a binary or an identifier.
  const VkSpecializationInfo* specialisation = nullptr;
};

// Of pipelines with the libraries that they link, and of shader objects, in the order in which stages run.
std::vector<ShaderStage> stagesOf(const state::Objects& all, std::vector<api::Id> objects);

std::optional<SpvExecutionModel> executionModelOf(VkShaderStageFlagBits stage);

// The function of the stage's entry point, in the flow of its code.
std::optional<size_t> entryOf(const ShaderStage& stage, const spirv::ControlFlow& flow);

}  // namespace vkscope::model
