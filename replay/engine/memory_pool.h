// Hands out a replay's memory from a few large allocations, since a device may allow as few as 4096.
#pragma once

#include <list>

#include "replay/engine/replay_device.h"

namespace vkscope::engine {

class MemoryPool {
 public:
  struct Block {
    VkDeviceMemory handle = VK_NULL_HANDLE;
    VkBuffer whole = VK_NULL_HANDLE;  // Null where no buffer can be bound.
    uint32_t type = 0;
    bool addressed = false;
    state::RangeSet vacant;
    size_t leases = 0;
  };
  struct Lease {
    Block* block = nullptr;
    state::Range range{};
  };

  explicit MemoryPool(const ReplayDevice& device) : device_(device) {}

  // The size is rounded up to the alignment. `what` is for the message when there is no memory.
  Lease take(VkMemoryRequirements needs, bool addressed, const VkMemoryDedicatedAllocateInfo* dedicated,
             const std::string& what);
  void giveBack(const Lease& lease);

 private:
  Block* allocate(uint64_t size, uint32_t type, bool addressed, const VkMemoryDedicatedAllocateInfo* dedicated);

  const ReplayDevice& device_;
  std::list<Block> blocks_;
};

}  // namespace vkscope::engine
