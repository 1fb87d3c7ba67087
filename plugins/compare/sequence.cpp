#include "plugins/compare/sequence.h"

#include <algorithm>
#include <unordered_set>

namespace vkscope::plugins::compare {
namespace {

using Keys = std::span<const uint64_t>;

constexpr ptrdiff_t kMostEdits = 512;

// Myers's search, from `from` on. Gives where it got to: the ends, or else the farthest that kMostEdits reach.
std::pair<size_t, size_t> search(Keys a, Keys b, std::pair<size_t, size_t> from, Pairs& pairs) {
  a = a.subspan(from.first);
  b = b.subspan(from.second);
  // By edits, then by diagonal (x - y): the farthest x, or -1.
  std::vector<std::vector<ptrdiff_t>> reach;
  const auto reached = [&](ptrdiff_t edits, ptrdiff_t diagonal) {
    return diagonal < -edits || diagonal > edits ? -1 : reach[edits][(diagonal + edits) / 2];
  };
  // The x just after the last edit, and the diagonal that it came from.
  const auto entry = [&](ptrdiff_t edits, ptrdiff_t diagonal) -> std::pair<ptrdiff_t, ptrdiff_t> {
    if (edits == 0) return {0, 0};
    ptrdiff_t down = reached(edits - 1, diagonal + 1);
    ptrdiff_t right = reached(edits - 1, diagonal - 1);
    if (down - diagonal > std::ssize(b)) down = -1;
    right = right >= 0 && right < std::ssize(a) ? right + 1 : -1;
    return right > down ? std::pair(right, diagonal - 1) : std::pair(down, diagonal + 1);
  };
  ptrdiff_t farthest = -1;
  ptrdiff_t bestEdits = 0;
  ptrdiff_t best = 0;
  for (ptrdiff_t edits = 0; edits <= kMostEdits && farthest < std::ssize(a) + std::ssize(b); ++edits) {
    reach.emplace_back();
    for (ptrdiff_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
      ptrdiff_t x = entry(edits, diagonal).first;
      while (x >= 0 && x < std::ssize(a) && x - diagonal < std::ssize(b) && a[x] == b[x - diagonal]) ++x;
      reach.back().push_back(x);
      if (x < 0 || (2 * x) - diagonal <= farthest) continue;
      farthest = (2 * x) - diagonal;
      bestEdits = edits;
      best = diagonal;
    }
  }
  const ptrdiff_t end = reached(bestEdits, best);
  const std::pair<size_t, size_t> to(from.first + end, from.second + end - best);
  const auto before = std::ssize(pairs);
  for (; bestEdits >= 0; --bestEdits) {
    const auto [start, previous] = entry(bestEdits, best);
    for (ptrdiff_t x = reached(bestEdits, best); x-- > start;)
      pairs.emplace_back(from.first + x, from.second + x - best);
    best = previous;
  }
  std::reverse(pairs.begin() + before, pairs.end());
  return to;
}

// The elements that the other side has too.
struct Shared {
  Shared(Keys own, Keys other) {
    const std::unordered_set<uint64_t> known(other.begin(), other.end());
    for (size_t i = 0; i < own.size(); ++i) {
      if (!known.contains(own[i])) continue;
      keys.push_back(own[i]);
      places.push_back(i);
    }
  }

  std::vector<uint64_t> keys;
  std::vector<size_t> places;
};

void refine(Tiers a, Tiers b, std::pair<size_t, size_t> from, std::pair<size_t, size_t> to, Pairs& pairs) {
  if (a.empty() || from.first == to.first || from.second == to.second) return;
  const auto [firstA, firstB] = from;
  for (const auto& [x, y] :
       pairEqual(Keys(a[0]).subspan(firstA, to.first - firstA), Keys(b[0]).subspan(firstB, to.second - firstB))) {
    refine(a.subspan(1), b.subspan(1), from, {firstA + x, firstB + y}, pairs);
    pairs.emplace_back(firstA + x, firstB + y);
    from = {firstA + x + 1, firstB + y + 1};
  }
  refine(a.subspan(1), b.subspan(1), from, to, pairs);
}

}  // namespace

Pairs pairEqual(Keys a, Keys b) {
  Pairs pairs;
  const size_t shorter = std::min(a.size(), b.size());
  size_t head = 0;
  for (; head < shorter && a[head] == b[head]; ++head) pairs.emplace_back(head, head);
  size_t tail = 0;
  while (head + tail < shorter && a[a.size() - 1 - tail] == b[b.size() - 1 - tail]) ++tail;

  const Keys middleA = a.subspan(head, a.size() - head - tail);
  const Keys middleB = b.subspan(head, b.size() - head - tail);
  const Shared inA(middleA, middleB);
  const Shared inB(middleB, middleA);
  Pairs found;
  for (std::pair<size_t, size_t> at; at.first < inA.keys.size() && at.second < inB.keys.size();)
    at = search(inA.keys, inB.keys, at, found);
  for (const auto& [x, y] : found) pairs.emplace_back(head + inA.places[x], head + inB.places[y]);
  for (; tail > 0; --tail) pairs.emplace_back(a.size() - tail, b.size() - tail);
  return pairs;
}

Pairs pairByTiers(Tiers a, Tiers b) {
  Pairs pairs;
  refine(a, b, {}, {a[0].size(), b[0].size()}, pairs);
  return pairs;
}

}  // namespace vkscope::plugins::compare
