#include "replay/model/data_flow.h"
#include "replay/model/last_writers.h"

namespace vkscope::model {
namespace {

using Kind = state::Access::Kind;

// Takes from `left` what the accesses replace, until one reads some of it or none is left.
std::optional<Fate> follow(const Resource& resource, std::span<const PlacedAccess> accesses, state::RangeSet& left) {
  for (const PlacedAccess& access : accesses) {
    if (access.how.use == state::Use::Restore) continue;
    for (const state::Range part : partsOf(&resource, access)) {
      if (access.reads() && !left.inside(part).empty()) return Fate{Fate::Kind::Read, access.position};
      if (access.kind != Kind::Read && access.how.whole) left.erase(part);
    }
    if (left.empty()) return Fate{access.writes() ? Fate::Kind::Overwritten : Fate::Kind::Discarded, access.position};
  }
  return std::nullopt;
}

}  // namespace

Fate DataFlow::fateOf(const PlacedAccess& contents) const {
  const Resource* resource = model_.findResource(contents.resource);
  const auto usage = table_.resources().find(contents.resource);
  if (!resource || usage == table_.resources().end()) return {};
  state::RangeSet left;
  for (const state::Range part : partsOf(resource, contents)) left.add(part);

  const std::span<const PlacedAccess> all = usage->second.accesses;
  const auto next = std::ranges::upper_bound(all, contents.position, {}, &PlacedAccess::position);
  std::optional<Fate> fate = follow(*resource, {next, all.end()}, left);
  const auto& looks = outputs_.looks;
  for (auto look = std::ranges::upper_bound(looks, contents.position, {}, &PlacedAccess::position);
       look != looks.end() && (!fate || look->position < fate->position); ++look)
    if (look->presented && look->resource == resource->id) return {Fate::Kind::Output, look->position};
  if (fate && fate->kind == Fate::Kind::Read) return *fate;
  if (outputs_.exposed.contains(resource->id)) return {Fate::Kind::Output};
  if (shared_.contains(resource->id)) return {};
  if (fate) return *fate;

  const bool outlives = resource->destroyed == kRoot;
  if (outlives && model_.counts().frames > 0) {
    fate = follow(*resource, all, left);
    if (fate) fate->wraps = true;
    if (fate && fate->kind == Fate::Kind::Read) return *fate;
  }
  if (history_.contains(resource->id) || (outlives && outputs_.openEnded)) return {};
  return fate.value_or(Fate{outlives ? Fate::Kind::Unread : Fate::Kind::Discarded});
}

}  // namespace vkscope::model
