// Counts the work of passes or of commands, with pipeline statistics and occlusion queries.
#pragma once

#include "replay/engine/measurements.h"
#include "replay/engine/probe.h"
#include "replay/engine/query_slots.h"

namespace vkscope::engine {

bool countsStatistics(const ReplayDevice& device);
bool countsSamples(const ReplayDevice& device);

// For one run. Only one query of a type can be open, so it leaves out those of the program's that nothing depends on.
class CounterProbe final : public Probe {
 public:
  // The rows must outlive it.
  CounterProbe(const model::Model& model, std::span<Measurement> rows);

  void beforePass(Recording& recording, model::NodeIndex pass) override { open(recording, pass); }
  void afterPass(Recording& recording, model::NodeIndex pass) override { close(recording, pass); }
  ShaderVariant* beforeAction(Recording& recording, model::NodeIndex action) override;
  void afterAction(Recording& recording, model::NodeIndex action) override { close(recording, action); }
  bool takeCall(Recording& recording, model::NodeIndex call) override;

  // Once the run is complete: gives the rows their counters.
  void deliver();

 private:
  // Mesh draws may not run under a query of vertex statistics.
  enum class Work : uint8_t { None, Dispatch, Draw, MeshDraw };
  // Which types of query the program has open, that must stay.
  struct Taken {
    bool statistics = false;
    bool occlusion = false;
  };
  struct Wrap {
    Measurement* row = nullptr;
    Work work = Work::None;
    Taken taken;
  };
  struct Query {
    Measurement* row = nullptr;
    QuerySlots* slots = nullptr;
    QuerySlots::Slot slot;
    uint32_t views = 1;
  };

  static Work workOf(const model::Node& node);
  void plan(Measurement& row, const std::vector<Taken>& taken);
  void open(Recording& recording, model::NodeIndex node);
  void close(Recording& recording, model::NodeIndex node);

  const model::Model& model_;
  std::set<api::Id> copiedPools_;
  std::unordered_map<model::NodeIndex, Wrap> wraps_;
  // By the statistics that they count; with none, they count samples.
  std::map<std::pair<const ReplayDevice*, VkQueryPipelineStatisticFlags>, QuerySlots> slots_;
  std::vector<Query> queries_;
  size_t closed_ = 0;  // Of those.
  // The counters, a bit for each, that all of a row's work has given.
  std::map<Measurement*, uint32_t> known_;
};

}  // namespace vkscope::engine
