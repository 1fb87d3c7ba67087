// The passes from HDR colour to the final image: exposure metering, bloom, tone mapping and anti-aliasing.
#pragma once

#include "demo/targets.h"

namespace demo {

class PostPasses {
 public:
  explicit PostPasses(const Setup& setup);

  void record(gpu::Commands& commands);

 private:
  // One full-screen triangle.
  struct Filter {
    std::string name;
    gpu::Pipeline pipeline;
    gpu::DescriptorSet inputs;
    gpu::PassDescription pass;
  };

  static void run(gpu::Commands& commands, const Filter& filter);

  Targets& targets_;
  gpu::Buffer luminance_;
  gpu::DescriptorSet meterInputs_;
  gpu::Pipeline meter_;
  std::vector<Filter> bloom_;
  Filter toneMapping_, antiAliasing_;
};

}  // namespace demo
