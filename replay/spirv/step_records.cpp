#include "replay/spirv/step_records.h"

#include <algorithm>

#include "replay/base/bytes.h"

namespace vkscope::spirv {
namespace {

std::vector<uint32_t> sizesOf(const StepSites& sites) {
  std::vector<uint32_t> sizes(sites.sites.size());
  for (size_t i = 0; i < sizes.size(); ++i)
    for (const LoggedValue& each : sites.sites[i].logged()) sizes[i] += each.words;
  return sizes;
}

// What follows it may not run, or another record may be written first.
bool interrupts(const Instruction& each) {
  return each.op == SpvOpLabel || each.op == SpvOpFunctionCall || mayEndInvocation(each.op);
}

}  // namespace

std::vector<StepRecord> findRecords(const Module& module, const StepSites& sites) {
  const std::vector<uint32_t> sizes = sizesOf(sites);
  std::vector<StepRecord> records;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const size_t last = i ? sites.sites[i - 1].before : 0;
    const auto between = std::span(module.functions).subspan(last, sites.sites[i].before - last);
    if (records.empty() || records.back().words + sizes[i] > StepRecord::kMostWords ||
        std::ranges::any_of(between, interrupts))
      records.push_back({i, i, 1});
    records.back().endSite = i + 1;
    records.back().words += sizes[i];
  }
  for (StepRecord& each : records) each.words = static_cast<uint32_t>(alignUp(each.words, StepRecord::kAlignment));
  return records;
}

Words expandRecords(const StepSites& sites, std::span<const StepRecord> records, std::span<const uint32_t> log) {
  const std::vector<uint32_t> sizes = sizesOf(sites);
  Words words;
  while (!log.empty() && log[0] < records.size() && records[log[0]].words <= log.size()) {
    const StepRecord& record = records[log[0]];
    auto next = log.begin() + 1;
    for (size_t site = record.firstSite; site < record.endSite; next += sizes[site++]) {
      words.push_back(static_cast<uint32_t>(site));
      words.insert(words.end(), next, next + sizes[site]);
    }
    log = log.subspan(record.words);
  }
  return words;
}

}  // namespace vkscope::spirv
