#include "replay/spirv/branches.h"

#include <set>

namespace vkscope::spirv {
namespace {

constexpr size_t kUnknown = SIZE_MAX;

// Backwards from the end, each block after those that it was found to be reached from.
std::vector<size_t> postOrderOf(const std::vector<std::vector<size_t>>& before) {
  std::vector<size_t> order;
  std::vector<bool> entered(before.size());
  std::vector<std::pair<size_t, size_t>> path{{before.size() - 1, 0}};
  while (!path.empty()) {
    const size_t block = path.back().first;
    const size_t next = path.back().second++;
    if (next == before[block].size()) {
      order.push_back(block);
      path.pop_back();
    } else if (!entered[before[block][next]]) {
      entered[before[block][next]] = true;
      path.emplace_back(before[block][next], 0);
    }
  }
  return order;
}

}  // namespace

// Immediate post-dominators, by iteration to a fixed point.
Branches::Branches(const ControlFlow& flow) : flow_(flow), meetings_(flow.blocks.size() + 1, kUnknown) {
  const size_t end = flow.blocks.size();
  std::vector<std::vector<size_t>> after(end);
  std::vector<std::vector<size_t>> before(end + 1);
  for (size_t block = 0; block < end; ++block) {
    after[block] = flow.blocks[block].successors.empty() ? std::vector{end} : flow.blocks[block].successors;
    for (const size_t next : after[block]) before[next].push_back(block);
  }
  const std::vector<size_t> order = postOrderOf(before);
  std::vector<size_t> rank(end + 1);
  for (size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  const auto meet = [&](size_t a, size_t b) {
    while (a != b) rank[a] < rank[b] ? a = meetings_[a] : b = meetings_[b];
    return a;
  };
  meetings_[end] = end;
  for (bool changed = true; changed;) {
    changed = false;
    for (auto block = order.rbegin() + 1; block != order.rend(); ++block) {
      size_t found = kUnknown;
      for (const size_t next : after[*block])
        if (meetings_[next] != kUnknown) found = found == kUnknown ? next : meet(found, next);
      changed |= found != meetings_[*block];
      meetings_[*block] = found;
    }
  }
}

std::optional<size_t> Branches::meetingOf(size_t block) const {
  return meetings_[block] < flow_.blocks.size() ? std::optional(meetings_[block]) : std::nullopt;
}

const std::vector<size_t>& Branches::passedOver(size_t block, size_t taken) {
  const auto [known, isNew] = passedOver_.try_emplace({block, taken});
  std::vector<size_t>& found = known->second;
  if (!isNew) return found;
  std::set<size_t> seen{meetings_[block]};
  for (const size_t next : flow_.blocks[block].successors)
    if (next != taken && seen.insert(next).second) found.push_back(next);
  for (size_t i = 0; i < found.size(); ++i)
    for (const size_t next : flow_.blocks[found[i]].successors)
      if (seen.insert(next).second) found.push_back(next);
  return found;
}

}  // namespace vkscope::spirv
