// Makes heat maps on a session's device, and remembers them within the thumbnail budget.
#pragma once

#include "plugins/profiling/heat_picture.h"
#include "plugins/profiling/heat_subject.h"
#include "replay/engine/heat.h"

namespace vkscope::plugins {

struct MadeHeatMap {
  engine::HeatResult result;  // Its notes include every reason to doubt the replay.
  HeatValues values;

  uint64_t bytes() const { return result.grid.count() * sizeof(double); }
};

using WantedHeatUnit = std::optional<spirv::HeatGrid::Unit>;

std::shared_ptr<const MadeHeatMap> heatMapOf(Session& session, const HeatSubject& subject, WantedHeatUnit unit,
                                             spirv::HeatMetric metric, const Monitor& monitor);
// That of all the subject's maps. It takes a replay only if neither the trace nor a remembered map tells.
spirv::HeatGrid heatGridOf(Session& session, const HeatSubject& subject, WantedHeatUnit unit, const Monitor& monitor);

// What one cell paid for. It is not remembered.
engine::HeatResult probeCell(Session& session, const HeatSubject& subject, const spirv::HeatGrid& grid, uint32_t cell,
                             const Monitor& monitor);

}  // namespace vkscope::plugins
