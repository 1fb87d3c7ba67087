// Replays a trace, with edits or without, and reads its outputs on the way.
#pragma once

#include "replay/engine/looks.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// A trace of frames is a window on a longer run, so its work runs a second lap, on what the first left behind.
class Trial {
 public:
  // Given a look's place in `looks`, its lap from 0, and its bytes if they can be read. False ends the run.
  using Sink = std::function<bool(size_t look, size_t lap, Bytes bytes)>;

  Trial(const model::Model& model, const model::AccessTable& table, Replayer& replayer);

  // Takes the looks at these places. The run's progress and changes are the caller's to set.
  void run(Replayer::Run run, const std::set<api::Id>& neededEarly, const std::vector<Look>& looks,
           std::span<const size_t> chosen, const Sink& sink);

 private:
  bool carryOver(const model::Step& step);

  const model::Model& model_;
  const model::AccessTable& table_;
  Replayer& replayer_;
  std::map<api::Id, state::RangeSet> carried_;  // What the device writes of the resources that outlive the trace.
};

// Gives these resources their first contents now. The replay has been restarted.
void restoreEarly(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                  const std::set<api::Id>& resources);

}  // namespace vkscope::engine
