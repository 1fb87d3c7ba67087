// Queries of our own, each around some of the commands that are being recorded.
#pragma once

#include <algorithm>
#include <bit>

#include "replay/engine/probe.h"
#include "replay/engine/query_slots.h"

namespace vkscope::engine {

// They are numbered from 0 as they begin. One is open at a time, and ends in the subpass in which it began.
class SpanQueries {
 public:
  explicit SpanQueries(ReplayDevice& device, VkQueryType type = VK_QUERY_TYPE_OCCLUSION,
                       VkQueryPipelineStatisticFlags statistics = 0)
      : slots_(device, type, statistics) {}

  void begin(const Recording& recording, VkQueryControlFlags flags = 0) {
    const QuerySlots::Slot slot = spans_.emplace_back(slots_.take(recording.views()), recording.views()).first;
    slots_.device().vk.call<api::CmdBeginQuery>(recording.commands(), slot.pool, slot.query, flags);
  }

  void end(const Recording& recording) const {
    const QuerySlots::Slot slot = spans_.back().first;
    slots_.device().vk.call<api::CmdEndQuery>(recording.commands(), slot.pool, slot.query);
  }

  // Once all have run. Under multiview a device may give the sum in the first slot, or each view's share in its own.
  uint64_t count(size_t query, size_t statistic = 0) {
    const auto [slot, views] = spans_.at(query);
    const std::span<const uint64_t> values = slots_.read(slot, views);
    uint64_t sum = 0;
    for (size_t i = statistic; i < values.size(); i += std::max(std::popcount(slots_.statistics()), 1))
      sum += values[i];
    return sum;
  }

 private:
  QuerySlots slots_;
  std::vector<std::pair<QuerySlots::Slot, uint32_t>> spans_;  // With the number of views.
};

}  // namespace vkscope::engine
