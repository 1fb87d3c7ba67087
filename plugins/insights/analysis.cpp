#include "plugins/insights/analysis.h"

#include "plugins/sdk/accesses.h"
#include "replay/model/memory.h"
#include "replay/model/synchronisation.h"

namespace vkscope::plugins::insights {

Analysis::Analysis(Session& session) : session_(session), model_(session.model()) {}

const model::AccessTable& Analysis::accesses() const { return possibleAccesses(session_); }

const model::DataFlow& Analysis::flow() const {
  return *static_cast<const model::DataFlow*>(
      keep(typeid(model::DataFlow), [&] { return std::make_shared<model::DataFlow>(model_, accesses()); }));
}

const model::Synchronisation& Analysis::synchronisation() const {
  return *static_cast<const model::Synchronisation*>(keep(typeid(model::Synchronisation), [&] {
    return std::make_shared<model::Synchronisation>(model::findSynchronisation(model_, accesses()));
  }));
}

const model::MemoryAccount& Analysis::memory() const { return session_.state<model::MemoryAccount>(); }

const void* Analysis::keep(std::type_index type, const std::function<std::shared_ptr<const void>()>& make) const {
  std::unique_lock all(mutex_);
  auto& [making, kept] = parts_[type];
  all.unlock();
  const std::scoped_lock lock(making);
  if (!kept) kept = make();
  return kept.get();
}

}  // namespace vkscope::plugins::insights
