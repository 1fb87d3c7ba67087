// Creates a replay's acceleration structures. Their size is the driver's own affair, so each gets room in a buffer of
// ours for the largest thing that the trace builds in it or copies to it.
#pragma once

#include <list>

#include "replay/engine/replay_device.h"

namespace vkscope::engine {

class Structures {
 public:
  Structures(const model::Model& model, ReplayDevice& device) : model_(model), device_(device) {}

  VkAccelerationStructureKHR create(api::Id structure);

 private:
  void findSizes();

  const model::Model& model_;
  ReplayDevice& device_;
  std::unordered_map<api::Id, uint64_t> sizes_;
  std::list<device::OwnBuffer> buffers_;
  state::Range vacant_{};  // In the last of them.
};

}  // namespace vkscope::engine
