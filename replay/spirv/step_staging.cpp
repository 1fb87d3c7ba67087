#include "replay/spirv/step_staging.h"

#include <algorithm>
#include <bit>

namespace vkscope::spirv {
namespace {

constexpr uint32_t kFirstPlace = 1;

class Planner {
 public:
  Planner(const Module& module, const StepSites& sites, std::span<const StepRecord> records, StepStaging& plan)
      : code_(module.functions), sites_(sites), records_(records), plan_(plan), extents_(flow_.functions.size()) {
    for (size_t i = 0; i < records.size(); ++i) recordsAt_.emplace(sites.sites[records[i].endSite - 1].before, i);
  }

  // After those that it calls.
  void addFunction(size_t function) {
    const size_t first = flow_.functions[function].firstBlock;
    const size_t end = flow_.functions[function].endBlock;
    // A loop's header begins with a copy, so it waits for no other block, and that breaks every cycle.
    std::map<size_t, size_t> waits;
    for (size_t block = first; block < end; ++block)
      for (const size_t next : flow_.blocks[block].successors) waits[next] += flow_.blocks[next].isLoopHeader ? 0 : 1;
    std::vector<size_t> ready;
    for (size_t block = first; block < end; ++block)
      if (!waits[block]) ready.push_back(block);

    extent_ = {};
    copies_ = false;
    std::map<size_t, uint32_t> starts;
    while (!ready.empty()) {
      const ControlFlow::Block& block = flow_.blocks[ready.back()];
      place_ = std::max(starts[ready.back()], kFirstPlace);
      ready.pop_back();
      addBlock(block);
      for (const size_t next : block.successors) {
        starts[next] = std::max(starts[next], place_);
        if (!flow_.blocks[next].isLoopHeader && --waits[next] == 0) ready.push_back(next);
      }
    }
    extents_[function] = extent_;
    plan_.places = std::max(plan_.places, std::bit_ceil(extent_.peak));
    if (function == sites_.entry) return;
    if (copies_ || extent_.peak > StepStaging::kMostPlaces / 2) {
      plan_.copiesAhead.insert(flow_.blocks[first].body);
    } else {
      plan_.shiftedFunctions.insert(function);
    }
  }

 private:
  struct Extent {
    uint32_t peak = kFirstPlace;
    uint32_t atReturn = kFirstPlace;
  };

  void copy() {
    place_ = kFirstPlace;
    copies_ = true;
  }
  void copyAt(std::set<size_t>& where, size_t instruction) {
    where.insert(instruction);
    copy();
  }

  void addBlock(const ControlFlow::Block& block) {
    if (block.isLoopHeader) copyAt(plan_.copiesAhead, block.body);
    for (size_t at = block.body; at < block.end; ++at) {
      for (auto [each, end] = recordsAt_.equal_range(at); each != end; ++each) addRecord(each->second);
      const SpvOp op = code_[at].op;
      const bool returns = op == SpvOpReturn || op == SpvOpReturnValue;
      if (op == SpvOpFunctionCall) addCall(at);
      if (mayEndInvocation(op) || (returns && block.function == sites_.entry)) copyAt(plan_.copiesAfter, at);
      if (returns) extent_.atReturn = std::max(extent_.atReturn, place_);
    }
  }

  void addRecord(size_t number) {
    const uint32_t size = records_[number].words / StepRecord::kAlignment;
    const bool isFull = place_ + size > StepStaging::kMostPlaces;
    if (isFull) copy();
    plan_.records[number] = {place_, isFull};
    place_ += size;
    extent_.peak = std::max(extent_.peak, place_);
  }

  void addCall(size_t at) {
    const std::optional<size_t> callee = flow_.functionWithId(code_[at][2]);
    if (!callee) return;
    const Extent& inner = extents_[*callee];
    if (!plan_.shiftedFunctions.contains(*callee)) {
      copy();
    } else {
      if (place_ - kFirstPlace + inner.peak > StepStaging::kMostPlaces) copyAt(plan_.copiesAfter, at);
      plan_.shifts[at] = place_ - kFirstPlace;
    }
    extent_.peak = std::max(extent_.peak, place_ - kFirstPlace + inner.peak);
    place_ += inner.atReturn - kFirstPlace;
  }

  const std::vector<Instruction>& code_;
  const StepSites& sites_;
  const ControlFlow& flow_ = sites_.flow;
  std::span<const StepRecord> records_;
  StepStaging& plan_;
  std::multimap<size_t, size_t> recordsAt_;  // By the instruction that they are written before.
  std::vector<Extent> extents_;              // Of each function.
  Extent extent_;
  bool copies_ = false;
  uint32_t place_ = kFirstPlace;
};

}  // namespace

StepStaging::StepStaging(const Module& module, const StepSites& sites, std::span<const StepRecord> records)
    : records(records.size()) {
  Planner planner(module, sites, records, *this);
  for (const size_t function : sites.flow.reachedFrom(sites.entry)) planner.addFunction(function);
}

Words unstageRecords(std::span<const StepRecord> records, std::span<const uint32_t> log) {
  Words words;
  std::vector<std::span<const uint32_t>> backwards;
  while (!log.empty()) {
    const size_t size = size_t{log[0] >> StepStaging::kPlaceBits} * StepRecord::kAlignment;
    if (size == 0 || size > log.size()) break;
    backwards.clear();
    size_t end = size;
    for (size_t place = log[0] % (1U << StepStaging::kPlaceBits); place;) {
      const size_t start = place * StepRecord::kAlignment;
      if (start >= end) return words;
      const uint32_t number = StepRecord::numberIn(log[start]);
      if (number >= records.size() || start + records[number].words > end) return words;
      backwards.push_back(log.subspan(start, records[number].words));
      place = log[start] >> StepRecord::kNumberBits;
      end = start;
    }
    std::ranges::reverse(backwards);
    for (const auto& each : backwards) words.insert(words.end(), each.begin(), each.end());
    log = log.subspan(size);
  }
  return words;
}

}  // namespace vkscope::spirv
