// Which resources of an allocation have the same bytes at the same time.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "replay/model/model.h"
#include "replay/state/ranges.h"

namespace vkscope::model {

struct Tenancy {
  state::Range bytes;
  NodeIndex from = kRoot;
  NodeIndex until = UINT32_MAX;  // Not included.
};

inline Tenancy tenancyOf(const Resource& resource) {
  return {{resource.offset, resource.bytes},
          resource.created,
          resource.destroyed == kRoot ? UINT32_MAX : resource.destroyed};
}

// Their places in the list, the lower first, in rising order. Those that only follow one another in the same bytes, as
// in a ring that is refilled in every frame, add nothing to the time that it takes.
std::vector<std::pair<size_t, size_t>> findOverlaps(std::span<const Tenancy> tenancies);

}  // namespace vkscope::model
