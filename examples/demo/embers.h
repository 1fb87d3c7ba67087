// Sparks that swirl around the crystal: a compute shader moves them, and their state lasts from frame to frame.
#pragma once

#include <optional>

#include "demo/targets.h"

namespace demo {

class Embers {
 public:
  Embers(const Setup& setup, bool halos);

  void simulate(gpu::Commands& commands) const;
  void draw(gpu::Commands& commands, const gpu::DescriptorSet& frame);

 private:
  Targets& targets_;
  gpu::Buffer state_;
  gpu::DescriptorSet stateSet_;
  gpu::Pipeline simulation_, sprites_;
  std::optional<gpu::Pipeline> halos_;
};

}  // namespace demo
