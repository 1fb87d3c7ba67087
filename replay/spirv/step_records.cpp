#include "replay/spirv/step_records.h"

#include <algorithm>
#include <unordered_map>

#include "replay/base/bytes.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {
namespace {

// So that any record fits the array of StepStaging. One site may have a few more.
constexpr uint32_t kMostJoined = StepSites::kMostWords;

// What follows it may not run, or another record may be written first.
bool interrupts(const Instruction& each) {
  return each.op == SpvOpLabel || each.op == SpvOpFunctionCall || mayEndInvocation(each.op);
}

// Where in a record the values lie that it already has.
class Copies {
 public:
  explicit Copies(const Types& types) : types_(types) {}

  std::optional<uint32_t> find(const LoggedValue& value) const {
    if (value.isPointed) return std::nullopt;
    if (const auto same = offsets_.find(originOf(value.id)); same != offsets_.end()) return same->second;
    const Instruction& made = types_.definitionOf(value.id);
    if (made.op != SpvOpCompositeExtract || isRelaxed(value.id)) return std::nullopt;
    const Instruction& whole = types_.typeOf(made[2]);
    const auto known = offsets_.find(originOf(made[2]));
    if (whole.op != SpvOpTypeVector || made[3] >= whole[2] || known == offsets_.end()) return std::nullopt;
    return known->second + (made[3] * value.words);
  }

  void add(const LoggedValue& value, uint32_t offset) {
    if (!value.isPointed) offsets_.try_emplace(originOf(value.id), offset);
  }

  // A load of a whole local variable gives what the last load or store of it did.
  void follow(const Instruction& each) {
    if (each.op == SpvOpStore && isLocal(each[0])) {
      held_[each[0]] = originOf(each[1]);
    } else if (each.op == SpvOpLoad && isLocal(each[2])) {
      if (!isRelaxed(each[1])) origins_[each[1]] = held_.try_emplace(each[2], each[1]).first->second;
    } else if (each.op != SpvOpLoad && each.op != SpvOpAccessChain &&
               std::ranges::any_of(each.operands, [&](uint32_t id) { return mayPointToLocal(id); })) {
      held_.clear();
    }
  }

  void clear() {
    offsets_.clear();
    origins_.clear();
    held_.clear();
  }

 private:
  // The device may round such a one.
  bool isRelaxed(uint32_t id) const { return types_.decoration(id, SpvDecorationRelaxedPrecision).has_value(); }
  bool mayPointToLocal(uint32_t id) const {
    const Instruction& type = types_.typeOf(id);
    return type.op == SpvOpTypePointer && type[1] == SpvStorageClassFunction;
  }
  bool isLocal(uint32_t id) const {
    return types_.definitionOf(id).op == SpvOpVariable && mayPointToLocal(id) && !isRelaxed(id);
  }
  uint32_t originOf(uint32_t id) const {
    const auto found = origins_.find(id);
    return found == origins_.end() ? id : found->second;
  }

  const Types& types_;
  std::unordered_map<uint32_t, uint32_t> offsets_;  // By origin.
  std::unordered_map<uint32_t, uint32_t> origins_;  // Of loads: the first value that is the same.
  std::unordered_map<uint32_t, uint32_t> held_;     // By variable.
};

}  // namespace

std::vector<StepRecord> findRecords(const Module& module, const StepSites& sites) {
  const Types types(module);
  Copies copies(types);
  std::vector<StepRecord> records;
  for (size_t i = 0; i < sites.sites.size(); ++i) {
    const size_t last = i ? sites.sites[i - 1].before : 0;
    const auto between = std::span(module.functions).subspan(last, sites.sites[i].before - last);
    const std::vector<LoggedValue> values = sites.sites[i].logged();
    uint32_t size = 0;
    for (const LoggedValue& each : values) size += each.words;
    if (records.empty() || (size && records.back().words + size > kMostJoined) ||
        std::ranges::any_of(between, interrupts)) {
      records.push_back({i, i, 1});
      copies.clear();
    } else {
      for (const Instruction& each : between) copies.follow(each);
    }
    StepRecord& record = records.back();
    record.endSite = i + 1;
    for (const LoggedValue& each : values) {
      const std::optional<uint32_t> earlier = copies.find(each);
      copies.add(each, record.offsets.emplace_back(earlier.value_or(record.words)));
      record.words += earlier ? 0 : each.words;
    }
  }
  for (StepRecord& each : records) each.words = static_cast<uint32_t>(alignUp(each.words, StepRecord::kAlignment));
  return records;
}

uint64_t inlinedWords(const StepSites& sites, std::span<const StepRecord> records) {
  const ControlFlow& flow = sites.flow;
  std::vector<uint64_t> words(flow.functions.size());
  auto next = records.begin();
  for (const ControlFlow::Block& block : flow.blocks)
    for (; next != records.end() && sites.sites[next->firstSite].before < block.end; ++next)
      words[block.function] += next->words;
  for (const size_t function : flow.reachedFrom(sites.entry))
    for (size_t block = flow.functions[function].firstBlock; block < flow.functions[function].endBlock; ++block)
      for (const size_t callee : flow.blocks[block].callees)
        words[function] = std::min<uint64_t>(words[function] + words[callee], UINT32_MAX);
  return words[sites.entry];
}

Words expandRecords(const StepSites& sites, std::span<const StepRecord> records, std::span<const uint32_t> log) {
  std::vector<std::vector<LoggedValue>> values;
  values.reserve(sites.sites.size());
  for (const StepSite& site : sites.sites) values.push_back(site.logged());
  Words words;
  while (!log.empty() && StepRecord::numberIn(log[0]) < records.size()) {
    const StepRecord& record = records[StepRecord::numberIn(log[0])];
    if (record.words > log.size()) break;
    auto offset = record.offsets.begin();
    for (size_t site = record.firstSite; site < record.endSite; ++site) {
      words.push_back(static_cast<uint32_t>(site));
      for (const LoggedValue& each : values[site]) {
        const std::span<const uint32_t> own = log.subspan(*offset++, each.words);
        words.insert(words.end(), own.begin(), own.end());
      }
    }
    log = log.subspan(record.words);
  }
  return words;
}

}  // namespace vkscope::spirv
