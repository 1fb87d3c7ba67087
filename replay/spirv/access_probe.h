// Makes a shader log which elements of descriptor arrays, and which device addresses, it reads and writes.
#pragma once

#include <functional>

#include "replay/spirv/descriptor_flow.h"

namespace vkscope::spirv {

// What the probe would log of a module.
struct AccessSurvey {
  std::set<SetAndBinding> arrays;
  bool followsAddresses = false;
  std::string obstacle;  // Why it cannot log the arrays, to come after "it". It then lists none.
};
// With `singles`, a descriptor that is in no array counts as an array of one.
AccessSurvey surveyAccesses(const Module& module, bool singles = false);

// The log starts as zeros.
struct AccessLog {
  // An array's elements have a slot each, from `first`. Any that are past `last` share that one.
  struct Slots {
    uint32_t first = 0;
    uint32_t last = 0;
  };
  // Of the bytes reached from one stretch of addresses, as offsets from its start.
  struct Extent {
    static constexpr uint32_t kEndless = UINT32_MAX;

    uint32_t firstInverted;
    uint32_t end;  // Zero when none was.
  };
  static constexpr uint32_t kSlotsPerWord = 16;  // Two bits each, from the lowest.
  static constexpr uint32_t kRead = 1, kWritten = 2;
  static constexpr uint64_t kLongestStretch = uint64_t{1} << 31;

  uint64_t slots = 0;  // Their address. Slot 0 is for what is in no array.
  std::function<Slots(SetAndBinding)> slotsOf;
  uint64_t starts = 0;     // The address of each stretch's first address, rising from zero.
  uint64_t extents = 0;    // The address of two extents for each stretch: what is read, then what is written.
  uint32_t stretches = 1;  // A power of two.
  bool singles = false;    // As for the survey.
};

// It sees the capture's addresses, so it comes before they are translated. It adds no execution mode and no branch, so
// every output stays as it was. Helper invocations log nothing, since their atomics have no effect.
void probeAccesses(Module& module, const AccessLog& log);

}  // namespace vkscope::spirv
