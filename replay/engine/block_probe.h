// Counts how often the blocks of the tallies' shaders run.
#pragma once

#include "replay/engine/block_counts.h"
#include "replay/engine/probe_log.h"

namespace vkscope::engine {

// The model and the replayer must outlive it.
class BlockProbe final : public Probe {
 public:
  BlockProbe(const model::Model& model, const std::vector<Tally>& tallies);
  BlockProbe(const BlockProbe&) = delete;
  BlockProbe& operator=(const BlockProbe&) = delete;
  ~BlockProbe() override;

  // Of what has run since the last call.
  std::vector<TallyCounts> take();

  void beforeBatch(const BatchContext& context, const model::Step& batch) override;
  void afterBatch(const BatchContext& context, const model::Step& batch) override;
  void beforePass(Recording&, model::NodeIndex) override { inPass_ = true; }
  void afterPass(Recording& recording, model::NodeIndex pass) override;
  ShaderVariant* beforeAction(Recording& recording, model::NodeIndex action) override;
  void afterAction(Recording& recording, model::NodeIndex action) override;

 private:
  class Shaders;
  struct Progress {
    Shaders* shaders = nullptr;
    std::vector<uint64_t> logged;  // The sum of its shaders' part of the log.
    bool missed = false;           // One of its draws could not be probed.
  };

  void collect(Recording& recording);

  std::map<api::Id, ProbeLog> logs_;  // By device.
  std::map<std::vector<api::Id>, std::unique_ptr<Shaders>> shaders_;
  uint64_t logBytes_ = 0;
  std::vector<Progress> tallies_;
  std::unordered_map<model::NodeIndex, size_t> tallyOf_;
  std::set<size_t> open_;
  bool inPass_ = false;
  ProbeLog* log_ = nullptr;
};

}  // namespace vkscope::engine
