#include "plugins/sdk/accesses.h"

#include <algorithm>

#include "plugins/sdk/turn.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

struct Observations {
  std::timed_mutex running;
  std::mutex mutex;
  std::map<std::string, Accesses> byDevice;

  std::optional<Accesses> on(const std::string& device) {
    const std::scoped_lock lock(mutex);
    const auto found = byDevice.find(device);
    return found == byDevice.end() ? std::nullopt : std::optional(found->second);
  }
};

// The session owns the table.
Accesses unnarrowed(Session& session) { return {{std::shared_ptr<void>(), &possibleAccesses(session)}}; }

bool hasUnproven(const model::AccessTable& table) {
  return std::ranges::any_of(table.resources(), [](const auto& each) {
    return std::ranges::any_of(each.second.accesses, [](const state::Access& access) { return access.how.unproven; });
  });
}

}  // namespace

const model::AccessTable& possibleAccesses(Session& session) { return session.state<model::AccessTable>(); }

Accesses knownAccesses(Session& session) {
  const std::optional<Accesses> observed = session.state<Observations>().on(session.device());
  return observed ? *observed : unnarrowed(session);
}

Accesses observeAccesses(Session& session, const Monitor& monitor) {
  auto& all = session.state<Observations>();
  // A client may choose another device between the two questions.
  std::shared_ptr<engine::Worker> worker;
  std::string device;
  while (worker != session.worker()) {
    worker = session.worker();
    device = session.device();
  }
  const auto turn = awaitTurn(all.running, monitor, [&] { return all.on(device).has_value(); });
  if (const std::optional<Accesses> known = all.on(device)) return *known;

  Accesses made = unnarrowed(session);
  made.observed = std::make_shared<model::Observed>(
      hasUnproven(*made.table) ? worker->run({.observe = true}, monitor).observed : model::Observed{});
  if (!made.observed->actions.empty())
    made.table = std::make_shared<model::AccessTable>(session.model(), made.observed.get());
  const std::scoped_lock lock(all.mutex);
  return all.byDevice[device] = made;
}

}  // namespace vkscope::plugins
