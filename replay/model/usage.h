// Where in the trace each resource is written, worked out from what every command may do.
#pragma once

#include <map>

#include "replay/model/model.h"

namespace vkscope::model {

// A place in a replay: the steps before `step` have run, and that one has too, up to and including `node`.
struct Position {
  size_t step = 0;
  NodeIndex node = kRoot;

  auto operator<=>(const Position&) const = default;
};

struct ResourceUsage {
  // A range of an image, or a buffer, gained or lost its contents.
  struct Turn {
    Position position;
    bool defined;
    VkImageSubresourceRange range;
  };

  std::vector<Turn> turns;
  Position lastChange;  // By the GPU or by the host.
  bool writtenByGpu = false;
};

struct Usage {
  std::map<Id, ResourceUsage> resources;
  // A shader follows device addresses, or a command builds an acceleration structure.
  bool needsDeviceAddresses = false;
};

Usage findUsage(const Model& model);

}  // namespace vkscope::model
