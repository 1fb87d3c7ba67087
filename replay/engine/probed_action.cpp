#include "replay/engine/probed_action.h"

#include "replay/engine/probe_conditions.h"
#include "replay/engine/probe_log.h"
#include "replay/model/command_state.h"

namespace vkscope::engine {
namespace {

class OneAction final : public Probe {
 public:
  OneAction(model::NodeIndex action, ShaderVariant& variant) : action_(action), variant_(variant) {}

  ShaderVariant* beforeAction(Recording& recording, model::NodeIndex node) override {
    if (node != action_) return nullptr;
    refused = !recording.canChangeShaders();
    return refused ? nullptr : &variant_;
  }
  void afterPass(Recording& recording, model::NodeIndex) override {
    device::fullBarrier(recording.context().device.vk, recording.commands());
  }

  bool refused = false;

 private:
  model::NodeIndex action_;
  ShaderVariant& variant_;
};

template <class Found>
auto required(Found found) {
  if (!found) fail(ErrorCode::Unsupported, "the trace does not run that shader's SPIR-V");
  return std::move(*found);
}

}  // namespace

ProbedAction::ProbedAction(const TaskContext& context, model::NodeIndex action, api::Id owner, uint32_t place)
    : stage(model::stagesOf(context.model, {owner}).at(place)),
      module(required(spirv::Module::parse(stage.code))),
      batch(context.replayer.contextOf(required(model::batchAround(context.model, action)).device)),
      context_(context),
      action_(action) {
  const spirv::ControlFlow flow(module);
  entry = required(model::entryOf(stage, flow));
  identity = {flow.functions[entry].id, required(model::executionModelOf(stage.stage))};
  if (const std::string missing = featureMissingToLog(batch.device, module); !missing.empty())
    fail(ErrorCode::Unsupported, "the device lacks {}, which debugging this shader needs. Try another device.",
         missing);
  if (stage.stage != VK_SHADER_STAGE_FRAGMENT_BIT) return;
  const model::CommandState state = model::commandStateAt(context.model, action);
  identity.multisampled = state.fixed.samples > 1;
  identity.primitives = fragmentsKnowPrimitives(context.model, state, batch.device);
}

void ProbedAction::run(ShaderVariant& variant) const {
  OneAction probe(action_, variant);
  context_.result.passesRun += context_.seeker.rerun(action_, action_, {.probe = &probe});
  if (probe.refused)
    fail(ErrorCode::Unsupported,
         "{} cannot be debugged: its shaders cannot be changed while transform feedback is active",
         context_.model.tree().path(action_));
}

}  // namespace vkscope::engine
