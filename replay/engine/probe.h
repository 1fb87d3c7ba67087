// What a probe implements to run a trace with its own variants of the shaders, and its own commands between.
#pragma once

#include "replay/engine/batch.h"

namespace vkscope::engine {

// A batch that is being recorded.
class Recording {
 public:
  virtual ~Recording() = default;

  virtual const BatchContext& context() const = 0;
  virtual VkCommandBuffer commands() const = 0;
  // Not while transform feedback is active.
  virtual bool canChangeShaders() const = 0;
  // Outside a render pass: completes what is recorded, and goes on in the same state. False under an open query.
  virtual bool runSoFar() = 0;
  // How many the present subpass renders; one without multiview, and outside a render pass.
  virtual uint32_t views() const = 0;
  // Records one of the trace's commands, out of its turn.
  virtual void record(const api::Record& command) = 0;
  // Repeats the binds, pushes and dynamic state that are in force.
  virtual void setStateAgain() = 0;
};

// The hooks come in execution order, and not for what a plan skips. Those of a pass are outside it.
class Probe {
 public:
  virtual ~Probe() = default;

  // The device is idle in these two.
  virtual void beforeBatch(const BatchContext&, const model::Step&) {}
  virtual void afterBatch(const BatchContext&, const model::Step&) {}

  // First and last in each command buffer of a batch, which has several if it is run in parts.
  virtual void beginCommands(Recording&) {}
  virtual void endCommands(Recording&) {}

  virtual void beforePass(Recording&, model::NodeIndex) {}
  virtual void afterPass(Recording&, model::NodeIndex) {}

  // Of draws, dispatches and transfers. Gives the shaders to run it with: null for the program's own.
  virtual ShaderVariant* beforeAction(Recording&, model::NodeIndex) { return nullptr; }
  virtual void afterAction(Recording&, model::NodeIndex) {}

  // Of every other command. True when the probe has recorded it in its own way, or wants it left out.
  virtual bool takeCall(Recording&, model::NodeIndex) { return false; }
};

}  // namespace vkscope::engine
