// Which shader and which invocations a request to debug means, and how they are told to the user.
#pragma once

#include "protocol/parts/shader_debug.h"
#include "replay/engine/step_task.h"
#include "replay/model/command_state.h"
#include "replay/model/shader_stages.h"

namespace vkscope::plugins::shaders {

class Choice {
 public:
  // Fails with InvalidParams for what can be refused without a replay.
  Choice(const model::Model& model, const protocol::DebugShaderParams& params);

  protocol::ShaderInvocation describe(const spirv::Identity& identity, bool knowsPrimitives) const;
  // The one that a user most likely means.
  size_t favourite(const std::vector<protocol::ShaderInvocation>& runs) const;
  // Says that no invocation fits, and names one that there is.
  [[noreturn]] void refuse(const engine::StepRuns& survey) const;

  engine::StepTask task;
  model::ShaderStage stage;
  std::string id;
  std::vector<protocol::ShaderName> all;

 private:
  void chooseShader(const protocol::DebugShaderParams& params);
  void chooseInvocation(const protocol::DebugShaderParams& params);

  const model::Model& model_;
  model::CommandState state_;
};

}  // namespace vkscope::plugins::shaders
