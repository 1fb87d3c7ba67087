#include "replay/state/queries.h"

#include "replay/api/structures.h"

namespace vkscope::state {

using api::idOf;

void WrittenQueries::apply(const api::Record& record, uint32_t views) {
  const auto write = [&](const auto* call) {
    if (call) changes_[idOf(call->queryPool)].set({call->query, views}, Change::Written);
  };
  const auto reset = [&](const auto* call) {
    if (call) changes_[idOf(call->queryPool)].set({call->firstQuery, call->queryCount}, Change::Reset);
  };
  write(record.get<api::CmdEndQuery>());
  write(record.get<api::CmdEndQueryIndexedEXT>());
  write(record.get<api::CmdWriteTimestamp>());
  write(record.get<api::CmdWriteTimestamp2>());
  if (const auto* sizes = record.get<api::CmdWriteAccelerationStructuresPropertiesKHR>())
    changes_[idOf(sizes->queryPool)].set({sizes->firstQuery, sizes->accelerationStructureCount}, Change::Written);
  reset(record.get<api::CmdResetQueryPool>());
  reset(record.get<api::ResetQueryPool>());
  if (const auto* older = record.get<api::GetQueryPoolResults>()) {
    const auto words = api::items(static_cast<const uint64_t*>(older->pData), older->dataSize / sizeof(uint64_t));
    if (words.size() > 1) olderResults_[{idOf(older->queryPool), older->firstQuery}].assign(words.begin(), words.end());
  }
}

bool WrittenQueries::has(Id pool, uint64_t query, Change change) const {
  const auto found = changes_.find(pool);
  return found != changes_.end() && !found->second.with({query, 1}, change).empty();
}

bool WrittenQueries::isWritten(Id pool, uint64_t query) const { return has(pool, query, Change::Written); }

bool WrittenQueries::isOlder(Id pool, uint64_t query) const {
  return !isWritten(pool, query) && !has(pool, query, Change::Reset);
}

bool WrittenQueries::isUnknown(Id pool, uint64_t query) const {
  return isOlder(pool, query) && !olderResults_.contains({pool, query});
}

const std::vector<uint64_t>* WrittenQueries::olderResult(Id pool, uint64_t query) const {
  const auto found = olderResults_.find({pool, query});
  // One that was unavailable needs nothing, since a replay begins by resetting them all.
  return found != olderResults_.end() && found->second.back() && isOlder(pool, query) ? &found->second : nullptr;
}

}  // namespace vkscope::state
