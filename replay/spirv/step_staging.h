// Lays a shader's records out in an array of the invocation's own, which a loop copies to the log now and then.
//
// lavapipe compiles each word that is stored to an address as a branch for every lane, in a time that grows with the
// square of their number. A store to a private array at a constant index is a few instructions. So every record has a
// fixed place, as a variable has in a stack frame, and only the loops that copy store to the log.
#pragma once

#include <map>
#include <set>

#include "replay/spirv/step_records.h"

namespace vkscope::spirv {

// Places count vectors of StepRecord::kAlignment words. A copy is of the array up to the last record's end, and has
// gaps where a branch was not taken. Its first word is `start | end << kPlaceBits` of that record, and the tag of each
// record is the start of the one before, or zero.
struct StepStaging {
  // The array itself takes a time to compile that grows with the square of its size.
  static constexpr uint32_t kMostPlaces = 64;
  static constexpr uint32_t kPlaceBits = 8;

  struct Record {
    uint32_t place = 1;
    bool copiesFirst = false;
  };

  StepStaging(const Module& module, const StepSites& sites, std::span<const StepRecord> records);

  uint32_t places = 2;  // Of the array: a power of two.
  std::vector<Record> records;
  // The instructions that a copy comes before: ahead of the records that are there too, or after them.
  std::set<size_t> copiesAhead;
  std::set<size_t> copiesAfter;
  // A small function with no copy has its places shifted by its caller. The shift is constant once it is inlined.
  std::set<size_t> shiftedFunctions;
  std::map<size_t, uint32_t> shifts;  // By call, and on top of the caller's own.
};

// Gives the records of a log of copies, one after another. A damaged copy ends the run.
Words unstageRecords(std::span<const StepRecord> records, std::span<const uint32_t> log);

}  // namespace vkscope::spirv
