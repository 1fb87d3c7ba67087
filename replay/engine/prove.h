// Tries fixes in replays: whether each leaves the outputs as they are, and what time it saves.
#pragma once

#include "replay/engine/baseline.h"
#include "replay/engine/proof.h"
#include "replay/engine/trial.h"

namespace vkscope::engine {

// What unedited replays gave serves every fix, those of later requests too.
class Prover {
 public:
  Prover(const model::Model& model, const model::AccessTable& table, Replayer& replayer)
      : model_(model), table_(table), replayer_(replayer) {}

  // One for each fix.
  std::vector<Proof> prove(const ProofRequest& request);

 private:
  using Chosen = std::vector<size_t>;  // Places in `looks_`.

  Chosen chooseLooks(const Edited& edited);
  bool runBaselines(Chosen chosen, uint32_t count);
  Proof prove(const Fix& fix, const Chosen& chosen, uint32_t rounds);
  Proof compare(const Edited& edited, const Chosen& chosen);
  model::NodeIndex nodeAfter(const Look& look) const;
  double timeOf(Changes changes);
  std::optional<TimeSaved> time(const Edited& edited, uint32_t rounds);
  Replayer::Run nextRun(Changes changes);

  const model::Model& model_;
  const model::AccessTable& table_;
  Replayer& replayer_;
  std::optional<Trial> trial_;
  std::vector<Look> looks_;  // Those of every proof come first.
  size_t commonLooks_ = 0;
  std::map<std::tuple<EditedTrace::Gap, api::Id, size_t>, size_t> watched_;  // By gap, image and subresource.
  std::vector<uint32_t> baselines_;                                          // How many have taken each look.
  Baseline baseline_;
  double progress_ = 0;
  double shareEnd_ = 1;  // Of the progress, for the fix at hand.
};

}  // namespace vkscope::engine
