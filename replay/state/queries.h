// Follows which queries the trace itself has written. The results of older ones are not in it.
#pragma once

#include <set>

#include "replay/state/objects.h"

namespace vkscope::state {

class WrittenQueries {
 public:
  // Follows ends of queries, timestamps and resets, and ignores other records.
  void apply(const api::Record& record) {
    const auto write = [&](const auto* call) {
      if (call) written_.emplace(api::idOf(call->queryPool), call->query);
    };
    const auto reset = [&](const auto* call) {
      if (!call) return;
      const Id pool = api::idOf(call->queryPool);
      written_.erase(written_.lower_bound({pool, call->firstQuery}),
                     written_.lower_bound({pool, uint64_t{call->firstQuery} + call->queryCount}));
    };
    write(record.get<api::CmdEndQuery>());
    write(record.get<api::CmdEndQueryIndexedEXT>());
    write(record.get<api::CmdWriteTimestamp>());
    write(record.get<api::CmdWriteTimestamp2>());
    if (const auto* sizes = record.get<api::CmdWriteAccelerationStructuresPropertiesKHR>())
      for (uint64_t i = 0; i < sizes->accelerationStructureCount; ++i)
        written_.emplace(api::idOf(sizes->queryPool), sizes->firstQuery + i);
    reset(record.get<api::CmdResetQueryPool>());
    reset(record.get<api::ResetQueryPool>());
  }

  // Whether it is a copy of results, some of which the trace has not written.
  bool copiesUnwritten(const api::Record& record) const {
    const auto* copy = record.get<api::CmdCopyQueryPoolResults>();
    for (uint64_t i = 0; copy && i < copy->queryCount; ++i)
      if (!written_.contains({api::idOf(copy->queryPool), copy->firstQuery + i})) return true;
    return false;
  }

 private:
  std::set<std::pair<Id, uint64_t>> written_;
};

}  // namespace vkscope::state
