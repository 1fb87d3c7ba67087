// Puts accesses in order without comparing them, since a long trace has millions.
#pragma once

#include <numeric>
#include <vector>

#include "replay/model/access_table.h"

namespace vkscope::model {

// By rising `rankOf(access)`, which is under `ranks`. Those of one rank keep their order.
template <class RankOf>
std::vector<const PlacedAccess*> inOrderOf(const std::vector<const PlacedAccess*>& accesses, size_t ranks,
                                           RankOf rankOf) {
  std::vector<uint32_t> next(ranks + 1);
  for (const PlacedAccess* access : accesses) ++next[rankOf(*access) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<const PlacedAccess*> ordered(accesses.size());
  for (const PlacedAccess* access : accesses) ordered[next[rankOf(*access)]++] = access;
  return ordered;
}

}  // namespace vkscope::model
