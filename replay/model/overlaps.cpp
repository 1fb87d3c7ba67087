#include "replay/model/overlaps.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>

namespace vkscope::model {

std::vector<std::pair<size_t, size_t>> findOverlaps(std::span<const Tenancy> tenancies) {
  std::vector<size_t> arrivals(tenancies.size());
  std::iota(arrivals.begin(), arrivals.end(), 0);
  std::ranges::stable_sort(arrivals, {}, [&](size_t each) { return tenancies[each].from; });

  // Offsets and places, by the power of two below their size, which tells how far back one that overlaps can start.
  std::map<uint64_t, std::set<std::pair<uint64_t, size_t>>> present;
  std::multimap<NodeIndex, size_t> departures;
  std::vector<std::pair<size_t, size_t>> pairs;
  for (const size_t place : arrivals) {
    const auto& [bytes, from, until] = tenancies[place];
    if (bytes.size == 0 || until <= from) continue;
    for (; !departures.empty() && departures.begin()->first <= from; departures.erase(departures.begin())) {
      const size_t gone = departures.begin()->second;
      present[std::bit_floor(tenancies[gone].bytes.size)].erase({tenancies[gone].bytes.offset, gone});
    }
    for (const auto& [size, others] : present) {
      const uint64_t reach = std::min(bytes.offset, size + (size - 1));
      for (auto other = others.lower_bound({bytes.offset - reach, 0});
           other != others.end() && other->first < state::endOf(bytes); ++other)
        if (state::intersection(tenancies[other->second].bytes, bytes).size)
          pairs.emplace_back(std::minmax(other->second, place));
    }
    present[std::bit_floor(bytes.size)].emplace(bytes.offset, place);
    departures.emplace(until, place);
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace vkscope::model
