// The passes that turn the G-buffer into HDR colour: ambient occlusion, light shafts and deferred lighting.
#pragma once

#include "demo/targets.h"

namespace demo {

class LightingPasses {
 public:
  explicit LightingPasses(const Setup& setup);

  void record(gpu::Commands& commands, const gpu::DescriptorSet& frame);

 private:
  Targets& targets_;
  gpu::DescriptorSet occlusionInputs_, shaftInputs_, lightingInputs_;
  gpu::Pipeline occlusion_, shafts_, lighting_;
};

}  // namespace demo
