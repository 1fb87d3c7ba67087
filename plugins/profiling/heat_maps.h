// Makes heat maps on a session's device, and remembers the last few.
#pragma once

#include <list>

#include "plugins/profiling/heat_picture.h"
#include "plugins/profiling/heat_subject.h"
#include "replay/engine/heat.h"

namespace vkscope::plugins {

struct MadeHeatMap {
  engine::HeatResult result;  // Its notes include every reason to doubt the replay.
  HeatValues values;
};

// One for each session. Safe to use from several threads; what is remembered never waits for a replay.
class HeatMaps {
 public:
  using Unit = std::optional<spirv::HeatGrid::Unit>;

  std::shared_ptr<const MadeHeatMap> get(Session& session, const HeatSubject& subject, Unit unit,
                                         spirv::HeatMetric metric, const Monitor& monitor);
  // That of all the subject's maps. It takes a replay only if neither the trace nor a remembered map tells.
  spirv::HeatGrid gridOf(Session& session, const HeatSubject& subject, Unit unit, const Monitor& monitor);

 private:
  struct Key {
    std::string device;
    std::vector<model::NodeIndex> actions;
    Unit unit;

    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    spirv::HeatMetric metric;
    std::shared_ptr<const MadeHeatMap> map;
  };

  // With no metric, any.
  std::shared_ptr<const MadeHeatMap> recall(const Key& key, std::optional<spirv::HeatMetric> metric);
  std::optional<spirv::HeatGrid> knownGrid(Session& session, const HeatSubject& subject, Unit unit);
  void remember(Entry entry);

  std::timed_mutex turn_;  // Held during a replay, so that requests that come together share one.
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used comes first.
};

// What one cell paid for. It is not remembered.
engine::HeatResult probeCell(Session& session, const HeatSubject& subject, const spirv::HeatGrid& grid, uint32_t cell,
                             const Monitor& monitor);

}  // namespace vkscope::plugins
