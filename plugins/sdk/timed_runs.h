// Timed replays, for comparing two sides: a trace with edits and without, or two traces.
#pragma once

#include "plugins/sdk/context.h"
#include "protocol/parts/profiling.h"
#include "replay/engine/comparing_tasks.h"
#include "replay/engine/task.h"

namespace vkscope::plugins {

// A profile that runs in the background would share the device with only one of the two sides.
inline void awaitProfile(Context& context, Session& session) {
  if (Context own(context, session.shared_from_this());
      own.call<protocol::GetProfileStatus>({}).state == protocol::ProfileState::Running)
    own.call<protocol::ListPassTimes>({.limit = 0});
}

// The time of each of these passes, and then of the whole. Fails with Unsupported.
inline std::vector<double> timeRun(engine::Worker& worker, const std::vector<model::NodeIndex>& passes,
                                   const Monitor& monitor) {
  std::vector<double> ns = engine::runTask(worker, engine::WholeRunTask{passes}, monitor);
  if (ns.empty()) fail(ErrorCode::Unsupported, "the device has no timestamps");
  return ns;
}

inline const char* verdictWord(const engine::TimeSaved& saved) {
  return std::array{"withinNoise", "faster", "slower"}.at(size_t(saved.verdict));
}

}  // namespace vkscope::plugins
