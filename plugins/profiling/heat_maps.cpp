#include "plugins/profiling/heat_maps.h"

#include <algorithm>
#include <chrono>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/pipelines.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

using spirv::HeatGrid;
using spirv::HeatMetric;

constexpr size_t kMostEntries = 32;
constexpr size_t kMostBytes = size_t{256} << 20U;
constexpr std::chrono::milliseconds kCancelTick{10};

engine::PlanResult run(Session& session, const HeatSubject& subject, engine::HeatRequest request,
                       const Monitor& monitor) {
  const Pipelines& pipelines = session.state<Pipelines>();
  std::map<const Pipeline*, std::vector<model::NodeIndex>> byPipeline;
  for (const model::NodeIndex action : subject.actions) byPipeline[pipelines.usedBy(action)].push_back(action);
  for (auto& [pipeline, actions] : byPipeline) request.tallies.push_back({pipeline->objects, std::move(actions)});

  engine::PlanResult result = session.worker()->run({.heat = std::move(request)}, monitor);
  std::ranges::copy(allWarnings(session.model(), result.warnings), std::back_inserter(result.heat.notes));
  return result;
}

}  // namespace

std::shared_ptr<const MadeHeatMap> HeatMaps::get(Session& session, const HeatSubject& subject, Unit unit,
                                                 HeatMetric metric, const Monitor& monitor) {
  const auto key = [&] { return Key{session.device(), subject.actions, unit}; };
  std::unique_lock turn(turn_, std::defer_lock);
  while (true) {
    if (auto known = recall(key(), metric)) return known;
    if (turn) break;
    if (monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
    std::ignore = turn.try_lock_for(kCancelTick);
  }

  Key wanted = key();
  engine::PlanResult result =
      run(session, subject, {.metric = metric, .grid = knownGrid(session, subject, unit), .unit = unit}, monitor);
  HeatValues values(result.heat.metric, result.contents.at(0), pictureWidthOf(result.heat.grid));
  auto made = std::make_shared<const MadeHeatMap>(MadeHeatMap{std::move(result.heat), std::move(values)});
  // If the device was changed meanwhile, it is not known which one this came from.
  if (wanted == key()) remember({std::move(wanted), metric, made});
  return made;
}

HeatGrid HeatMaps::gridOf(Session& session, const HeatSubject& subject, Unit unit, const Monitor& monitor) {
  const std::optional<HeatGrid> known = knownGrid(session, subject, unit);
  return known ? *known : get(session, subject, unit, HeatMetric::Invocations, monitor)->result.grid;
}

std::optional<HeatGrid> HeatMaps::knownGrid(Session& session, const HeatSubject& subject, Unit unit) {
  const auto any = recall({session.device(), subject.actions, unit}, std::nullopt);
  return any ? any->result.grid : gridOfAttachments(session.model(), subject);
}

std::shared_ptr<const MadeHeatMap> HeatMaps::recall(const Key& key, std::optional<HeatMetric> metric) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& each) { return (!metric || each.metric == *metric) && each.key == key; });
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->map;
}

void HeatMaps::remember(Entry entry) {
  const auto bytesOf = [](const Entry& each) { return each.map->result.grid.count() * sizeof(double); };
  const std::scoped_lock lock(mutex_);
  entries_.push_front(std::move(entry));
  size_t bytes = 0;
  for (const Entry& each : entries_) bytes += bytesOf(each);
  for (; entries_.size() > kMostEntries || bytes > kMostBytes; entries_.pop_back()) bytes -= bytesOf(entries_.back());
}

engine::HeatResult probeCell(Session& session, const HeatSubject& subject, const HeatGrid& grid, uint32_t cell,
                             const Monitor& monitor) {
  return run(session, subject, {.grid = grid, .cell = cell}, monitor).heat;
}

}  // namespace vkscope::plugins
