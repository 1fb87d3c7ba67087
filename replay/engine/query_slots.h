// Queries of our own for one run: as many as it turns out to need, each used once.
#pragma once

#include "replay/engine/replay_device.h"

namespace vkscope::engine {

// The device must be idle when it is destroyed.
class QuerySlots {
 public:
  struct Slot {
    VkQueryPool pool = VK_NULL_HANDLE;
    uint32_t query = 0;
  };

  QuerySlots(ReplayDevice& device, VkQueryType type, VkQueryPipelineStatisticFlags statistics = 0)
      : device_(device), type_(type), statistics_(statistics) {}
  QuerySlots(const QuerySlots&) = delete;
  QuerySlots& operator=(const QuerySlots&) = delete;
  ~QuerySlots();

  // The first of that many in a row, already reset. Every one that is taken must be written.
  Slot take(uint32_t count = 1);
  // Once the run is complete: the values of those queries, one after another.
  std::span<const uint64_t> read(Slot slot, uint32_t count = 1);

  const ReplayDevice& device() const { return device_; }
  VkQueryPipelineStatisticFlags statistics() const { return statistics_; }

 private:
  struct Pool {
    uint32_t used = 0;
    std::vector<uint64_t> values;
  };

  ReplayDevice& device_;
  VkQueryType type_;
  VkQueryPipelineStatisticFlags statistics_;
  std::map<VkQueryPool, Pool> pools_;
  VkQueryPool newest_ = VK_NULL_HANDLE;
};

}  // namespace vkscope::engine
