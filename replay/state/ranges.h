// Sets and maps of byte ranges.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "replay/api/calls.h"

namespace vkscope::state {

using Range = api::TraceRange;

inline uint64_t endOf(Range range) { return range.offset + std::min(range.size, UINT64_MAX - range.offset); }

// Its size is zero when they do not overlap.
inline Range intersection(Range a, Range b) {
  const uint64_t start = std::max(a.offset, b.offset);
  return {start, std::max(start, std::min(endOf(a), endOf(b))) - start};
}

// Gives each byte at most one value. Neighbours with equal values are kept as one range.
template <class Value>
class RangeMap {
 public:
  void erase(Range range) {
    if (range.size == 0) return;
    const auto first = splitAt(range.offset);
    pieces_.erase(first, splitAt(endOf(range)));
  }

  void set(Range range, Value value) {
    if (range.size == 0) return;
    erase(range);
    const auto piece = pieces_.emplace(range.offset, Piece{endOf(range), value}).first;
    joinNext(piece);
    if (piece != pieces_.begin()) joinNext(std::prev(piece));
  }

  // The parts of `within` that have this value, in order.
  std::vector<Range> with(Range within, Value value) const {
    std::vector<Range> parts;
    forEachIn(within, [&](Range part, const Value& its) {
      if (its == value) parts.push_back(part);
    });
    return parts;
  }

  // The parts of `within` that have another value, or none.
  std::vector<Range> without(Range within, Value value) const {
    std::vector<Range> parts;
    uint64_t start = within.offset;
    for (const Range part : with(within, value)) {
      if (part.offset > start) parts.push_back({start, part.offset - start});
      start = endOf(part);
    }
    if (endOf(within) > start) parts.push_back({start, endOf(within) - start});
    return parts;
  }

  // Each range with its value, in order.
  template <class Visit>
  void forEach(Visit visit) const {
    for (const auto& [start, piece] : pieces_) visit(Range{start, piece.end - start}, piece.value);
  }

  // The same for the parts of `within`, at no cost for the rest.
  template <class Visit>
  void forEachIn(Range within, Visit visit) const {
    auto piece = pieces_.upper_bound(within.offset);
    if (piece != pieces_.begin()) --piece;
    for (; piece != pieces_.end() && piece->first < endOf(within); ++piece)
      if (const Range part = intersection(within, {piece->first, piece->second.end - piece->first}); part.size)
        visit(part, piece->second.value);
  }

  bool empty() const { return pieces_.empty(); }

 private:
  struct Piece {
    uint64_t end;
    Value value;
  };
  using Iterator = typename std::map<uint64_t, Piece>::iterator;

  // The first piece that starts at or after the offset, which none then straddles.
  Iterator splitAt(uint64_t offset) {
    const auto next = pieces_.lower_bound(offset);
    if (next == pieces_.begin() || std::prev(next)->second.end <= offset) return next;
    Piece& before = std::prev(next)->second;
    const auto rest = pieces_.emplace_hint(next, offset, before);
    before.end = offset;
    return rest;
  }

  void joinNext(Iterator piece) {
    const auto next = std::next(piece);
    if (next == pieces_.end() || next->first != piece->second.end || next->second.value != piece->second.value) return;
    piece->second.end = next->second.end;
    pieces_.erase(next);
  }

  std::map<uint64_t, Piece> pieces_;
};

class RangeSet {
 public:
  static constexpr Range kEverything{0, UINT64_MAX};

  void add(Range range) { map_.set(range, true); }
  void erase(Range range) { map_.erase(range); }
  std::vector<Range> inside(Range within = kEverything) const { return map_.with(within, true); }
  std::vector<Range> missing(Range within) const { return map_.without(within, true); }
  bool empty() const { return map_.empty(); }

  uint64_t bytes() const {
    uint64_t sum = 0;
    for (const Range range : inside()) sum += range.size;
    return sum;
  }

 private:
  RangeMap<bool> map_;
};

}  // namespace vkscope::state
