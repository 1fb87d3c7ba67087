// Follows what a trace has done to each query, and holds the results of those that ended before it.
#pragma once

#include <map>
#include <vector>

#include "replay/state/objects.h"
#include "replay/state/ranges.h"

namespace vkscope::state {

// How the layer asks for the result of one older query, which the trace keeps as that call of vkGetQueryPoolResults.
inline constexpr VkQueryResultFlags kOlderResultFlags = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

class WrittenQueries {
 public:
  // Follows ends of queries, timestamps, resets and older results, and ignores other records. In a multiview pass, a
  // query takes a slot for each of the `views`.
  void apply(const api::Record& record, uint32_t views = 1);

  // The trace has ended it, and has not reset it since.
  bool isWritten(Id pool, uint64_t query) const;
  // It is as it was before the capture, and the trace does not say how that was.
  bool isUnknown(Id pool, uint64_t query) const;
  // Its values and then its availability, while it has those from before the capture; else null.
  const std::vector<uint64_t>* olderResult(Id pool, uint64_t query) const;

 private:
  enum class Change : uint8_t { Reset, Written };

  bool has(Id pool, uint64_t query, Change change) const;
  bool isOlder(Id pool, uint64_t query) const;

  std::map<Id, RangeMap<Change>> changes_;
  std::map<std::pair<Id, uint64_t>, std::vector<uint64_t>> olderResults_;
};

}  // namespace vkscope::state
