#include "replay/engine/kept_probes.h"

#include <algorithm>
#include <list>

namespace vkscope::engine {
namespace {

constexpr size_t kMostKept = 8;

using Kept = std::list<std::pair<KeptProbe::Key, std::shared_ptr<KeptProbe>>>;  // The last used comes first.

}  // namespace

std::shared_ptr<KeptProbe> keptProbe(const KeptProbe::Key& key, const BatchContext& batch, uint64_t logBytes) {
  // Never destroyed: a driver may call `exit` while it runs one.
  static Kept& all = *new Kept;
  if (const auto known = std::ranges::find(all, key, &Kept::value_type::first); known != all.end()) {
    all.splice(all.begin(), all, known);
  } else {
    if (all.size() == kMostKept) all.pop_back();
    all.emplace_front(key, std::make_shared<KeptProbe>(batch, logBytes));
  }
  return all.front().second;
}

}  // namespace vkscope::engine
