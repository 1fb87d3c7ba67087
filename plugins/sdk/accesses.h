// A session's access table, which all plugins share: what commands may access, until a probe run narrows it.
#pragma once

#include "plugins/sdk/session.h"
#include "replay/model/access_table.h"
#include "replay/model/observed.h"

namespace vkscope::plugins {

// Immutable. It must not outlive its session.
struct Accesses {
  // Keep what is derived from it under this pointer: it changes with a probe run, and with the session's device.
  std::shared_ptr<const model::AccessTable> table;
  std::shared_ptr<const model::Observed> observed;  // Null until `observeAccesses` has succeeded on this device.
};

// Never narrowed. The first call builds it, which on a large trace is long work; only other callers of these wait.
const model::AccessTable& possibleAccesses(Session& session);

// The best that is known now. It needs no device, and does not wait for a probe run.
Accesses knownAccesses(Session& session);

// Runs the access probe, once for each device, and not at all for a trace that has nothing to narrow. Fails as a replay
// does, and with Unsupported, naming the feature, on a device that cannot run probes.
Accesses observeAccesses(Session& session, const Monitor& monitor);

}  // namespace vkscope::plugins
