#include "graph/repetition.h"

#include <algorithm>

namespace vkscope::graph {

std::vector<Repetition> findRepetitions(std::span<const uint64_t> symbols) {
  std::vector<Repetition> found;
  for (size_t start = 0; start < symbols.size();) {
    const std::span<const uint64_t> rest = symbols.subspan(start);
    Repetition best{start, 1, 1};
    for (size_t period = 1; period <= std::min(kLongestPeriod, rest.size() / 2); ++period) {
      if (rest[period] != rest[0]) continue;
      const auto matching = std::ranges::mismatch(rest.subspan(period), rest).in2 - rest.begin();
      const size_t again = static_cast<size_t>(matching) / period;
      if (again * period > (best.count - 1) * best.period) best = {start, period, again + 1};
    }
    if (best.count > 1) found.push_back(best);
    start += best.period * best.count;
  }
  return found;
}

}  // namespace vkscope::graph
