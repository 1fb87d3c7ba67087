#include "replay/spirv/block_counters.h"

#include <algorithm>
#include <set>

namespace vkscope::spirv {
namespace {

using Blocks = std::vector<size_t>;

class Relations {
 public:
  Relations(const ControlFlow& flow, const std::set<size_t>& reached)
      : flow_(flow), before_(flow.blocks.size()), headers_(flow.blocks.size()) {
    for (size_t index = 0; index < flow.blocks.size(); ++index) {
      const ControlFlow::Block& block = flow.blocks[index];
      if (!reached.contains(block.function)) continue;
      for (const size_t next : block.successors) before_[next].push_back(index);
      for (const size_t callee : block.callees) before_[flow.functions[callee].firstBlock].push_back(index);
      if (block.merge) headers_[*block.merge] = index;
    }
  }

  // Those whose counts add up to this block's; nothing when it needs a counter.
  std::optional<Blocks> termsOf(size_t index) const {
    const ControlFlow::Block& block = flow_.blocks[index];
    const Blocks& before = before_[index];
    if (index == flow_.functions[block.function].firstBlock) return before;
    // Lanes that come to any other block by two ways may run it together, so there the counts of subgroups differ.
    if ((before.size() <= 1 || block.isLoopHeader) &&
        std::ranges::all_of(before, [&](size_t each) { return goesStraightOn(each); }))
      return before;
    const std::optional<size_t> header = headers_[index];
    if (!header) return std::nullopt;
    // Blocks come after those that dominate them, so the way into a loop is the first to its header.
    const bool loops = flow_.blocks[*header].isLoopHeader;
    if (loops && (before_[*header].size() != 2 || before_[*header][0] >= *header)) return std::nullopt;
    const size_t start = loops ? before_[*header][0] : *header;
    if ((loops && !goesStraightOn(start)) || !alwaysReaches(start, index)) return std::nullopt;
    return Blocks{start};
  }

 private:
  bool goesStraightOn(size_t index) const {
    return flow_.blocks[index].successors.size() == 1 && !flow_.blocks[index].mayLeave;
  }

  // Every run of `start` is followed by one of `merge`, which nothing else leads to.
  bool alwaysReaches(size_t start, size_t merge) const {
    std::set<size_t> seen{start};
    for (Blocks waiting{start}; !waiting.empty();) {
      const ControlFlow::Block& block = flow_.blocks[waiting.back()];
      waiting.pop_back();
      if (block.mayLeave) return false;
      for (const size_t next : block.successors) {
        if (next == start) return false;
        if (next != merge && seen.insert(next).second) waiting.push_back(next);
      }
    }
    return std::ranges::all_of(before_[merge], [&](size_t each) { return seen.contains(each); });
  }

  const ControlFlow& flow_;
  std::vector<Blocks> before_;  // Of a function's first block, those that call it.
  std::vector<std::optional<size_t>> headers_;
};

}  // namespace

BlockCounters::BlockCounters(const ControlFlow& flow, const std::vector<size_t>& entries) : terms_(flow.blocks.size()) {
  std::set<size_t> reached;
  for (const size_t entry : entries)
    for (const size_t function : flow.reachedFrom(entry)) reached.insert(function);
  const Relations relations(flow, reached);
  for (size_t index = 0; index < flow.blocks.size(); ++index) {
    const size_t function = flow.blocks[index].function;
    if (!reached.contains(function)) continue;
    const bool isEntry = index == flow.functions[function].firstBlock && std::ranges::count(entries, function);
    if (const std::optional<Blocks> terms = isEntry ? std::nullopt : relations.termsOf(index)) {
      terms_[index] = *terms;
    } else {
      counted_.push_back(index);
    }
  }

  // Depth first. A block that would be among its own terms, as in a loop with no end, gets a counter.
  enum class State : uint8_t { New, Open, Done };
  std::vector<State> states(terms_.size());
  for (size_t first = 0; first < terms_.size(); ++first) {
    for (Blocks path{first}; !path.empty() && states[path.back()] != State::Done;) {
      const size_t block = path.back();
      states[block] = State::Open;
      const auto term = std::ranges::find_if(terms_[block], [&](size_t each) { return states[each] != State::Done; });
      if (term == terms_[block].end()) {
        states[block] = State::Done;
        order_.push_back(block);
        path.pop_back();
      } else if (states[*term] == State::New) {
        path.push_back(*term);
      } else {
        terms_[block].clear();
        counted_.push_back(block);
      }
    }
  }
}

std::vector<uint64_t> BlockCounters::expand(std::span<const uint64_t> counts) const {
  std::vector<uint64_t> all(terms_.size());
  for (size_t counter = 0; counter < counted_.size(); ++counter) all[counted_[counter]] = counts[counter];
  for (const size_t block : order_)
    for (const size_t term : terms_[block]) all[block] += all[term];
  return all;
}

}  // namespace vkscope::spirv
