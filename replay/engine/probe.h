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
};

// The hooks come in execution order, and not for what a plan skips. Those of a pass are outside it.
class Probe {
 public:
  virtual ~Probe() = default;

  // The device is idle in these two.
  virtual void beforeBatch(const BatchContext&, const model::Step&) {}
  virtual void afterBatch(const BatchContext&, const model::Step&) {}

  virtual void beforePass(Recording&, model::NodeIndex) {}
  virtual void afterPass(Recording&, model::NodeIndex) {}

  // Of draws, dispatches and transfers. Gives the shaders to run it with: null for the program's own.
  virtual ShaderVariant* beforeAction(Recording&, model::NodeIndex) { return nullptr; }
  virtual void afterAction(Recording&, model::NodeIndex) {}
};

}  // namespace vkscope::engine
