#include "plugins/profiling/heat_maps.h"

#include <algorithm>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/picture_cache.h"
#include "plugins/sdk/pipelines.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

using spirv::HeatGrid;
using spirv::HeatMetric;

struct HeatMapKey {
  std::vector<model::NodeIndex> actions;
  WantedHeatUnit unit;
  HeatMetric metric;

  bool operator==(const HeatMapKey&) const = default;
};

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

std::optional<HeatGrid> knownHeatGrid(Session& session, const HeatSubject& subject, WantedHeatUnit unit) {
  const auto any = session.state<PictureCache>().find<MadeHeatMap, HeatMapKey>(
      session, [&](const HeatMapKey& key) { return key.actions == subject.actions && key.unit == unit; });
  return any ? any->result.grid : gridOfAttachments(session.model(), subject);
}

}  // namespace

std::shared_ptr<const MadeHeatMap> heatMapOf(Session& session, const HeatSubject& subject, WantedHeatUnit unit,
                                             HeatMetric metric, const Monitor& monitor) {
  const HeatMapKey key{subject.actions, unit, metric};
  return session.state<PictureCache>().get<MadeHeatMap>(session, key, monitor, [&] {
    engine::PlanResult result =
        run(session, subject, {.metric = metric, .grid = knownHeatGrid(session, subject, unit), .unit = unit}, monitor);
    HeatValues values(result.heat.metric, result.contents.at(0), pictureWidthOf(result.heat.grid));
    return MadeHeatMap{std::move(result.heat), std::move(values)};
  });
}

HeatGrid heatGridOf(Session& session, const HeatSubject& subject, WantedHeatUnit unit, const Monitor& monitor) {
  const std::optional<HeatGrid> known = knownHeatGrid(session, subject, unit);
  return known ? *known : heatMapOf(session, subject, unit, HeatMetric::Invocations, monitor)->result.grid;
}

engine::HeatResult probeCell(Session& session, const HeatSubject& subject, const HeatGrid& grid, uint32_t cell,
                             const Monitor& monitor) {
  return run(session, subject, {.grid = grid, .cell = cell}, monitor).heat;
}

}  // namespace vkscope::plugins
