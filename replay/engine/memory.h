// Gives a replay's resources their memory. They keep their places in the program's allocations wherever the device
// allows, so that resources that shared bytes still share them.
#pragma once

#include <map>

#include "replay/engine/replay_device.h"

namespace vkscope::engine {

class Memory {
 public:
  Memory(const model::Model& model, ReplayDevice& device);

  void bind(const model::Resource& resource, uint64_t handle);
  // Sets all memory, also what is allocated later, to the pattern: what the program left undefined is then the same
  // in every replay, or on purpose different.
  void fill(uint32_t pattern);
  // Frees what stands in for one of the program's allocations. Its resources cannot be used again.
  void free(api::Id memory);
  bool hasFreed() const { return hasFreed_; }
  void freeAll();
  // Fills one resource's memory with the pattern again.
  void refill(api::Id resource);
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Allocation {
    VkDeviceMemory handle = VK_NULL_HANDLE;
    uint32_t type = 0;
    VkBuffer whole = VK_NULL_HANDLE;  // Null where no buffer can be bound.
  };

  Allocation allocate(const model::Resource& resource, uint64_t size, uint32_t allowedTypes, const void* chain);
  void fill(const Allocation& allocation, state::Range range = {0, VK_WHOLE_SIZE});
  void warnIfShared(const model::Resource& moved);

  const model::Model& model_;
  ReplayDevice& device_;
  std::map<api::Id, state::Range> spans_;  // The part of each of the program's allocations that the trace uses.
  std::map<api::Id, Allocation> shared_;
  std::multimap<api::Id, Allocation> all_;
  std::map<api::Id, std::pair<Allocation, state::Range>> places_;  // Of each resource.
  bool hasFreed_ = false;
  uint32_t pattern_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace vkscope::engine
