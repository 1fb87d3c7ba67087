// One draw or dispatch, run again with a probe in one of its shaders that tells the invocations apart.
#pragma once

#include "replay/engine/probe.h"
#include "replay/engine/task_runner.h"
#include "replay/model/shader_stages.h"
#include "replay/spirv/identity.h"

namespace vkscope::engine {

class ProbedAction {
 public:
  // `place` is the stage's among the owner's. Fails with Unsupported when the shader cannot write to a log.
  ProbedAction(const TaskContext& context, model::NodeIndex action, api::Id owner, uint32_t place);

  // The log can be read once it returns.
  void run(ShaderVariant& variant) const;

  const model::ShaderStage stage;
  const spirv::Module module;
  const BatchContext batch;
  size_t entry = 0;  // In the module's ControlFlow.
  spirv::IdentitySource identity;

 private:
  const TaskContext& context_;
  model::NodeIndex action_;
};

}  // namespace vkscope::engine
