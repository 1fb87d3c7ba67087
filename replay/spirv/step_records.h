// Joins the sites that always run together into one record of the log.
//
// A driver's time to compile grows faster than a shader's branches, so a record costs one branch and a few wide stores,
// however many sites it has.
#pragma once

#include "replay/spirv/step_sites.h"

namespace vkscope::spirv {

// In the log it is its number under a tag, what its sites log, and padding. It is written at its last site.
struct StepRecord {
  static constexpr uint32_t kAlignment = 4;
  static constexpr uint32_t kMostWords = 512;  // That are added to a log at once.
  static constexpr uint32_t kNumberBits = 24;

  static uint32_t numberIn(uint32_t word) { return word % (1U << kNumberBits); }

  size_t firstSite = 0;
  size_t endSite = 0;
  uint32_t words = 0;
  // Of each value that its sites log. One that is a copy of an earlier one, or of a part of it, has no words of its
  // own.
  std::vector<uint32_t> offsets;
};

std::vector<StepRecord> findRecords(const Module& module, const StepSites& sites);

// The words of all the records once every call is inlined, by which a driver's time to compile them goes.
uint64_t inlinedWords(const StepSites& sites, std::span<const StepRecord> records);

// Gives, for each site that was passed, its number and what it logged. A damaged record ends the run.
Words expandRecords(const StepSites& sites, std::span<const StepRecord> records, std::span<const uint32_t> log);

}  // namespace vkscope::spirv
