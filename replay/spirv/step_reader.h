// Turns what an invocation logged into the lines that it ran, with their values.
#pragma once

#include "replay/spirv/step_sites.h"

namespace vkscope::spirv {

// A structure is taken apart into its members, so the type holds none.
struct StepValue {
  std::string name;
  TypeIndex type = 0;
  std::vector<Number> numbers;  // Element after element, and column after column.
  size_t site = 0;              // The one that logged it.
};

// One visit to one line. A line that calls a function has a step before the call and another after it.
struct Step {
  uint64_t index = 0;  // In the whole run.
  SourceLine line;
  size_t function = 0;  // The module's. For `depth` and `caller`, an inlined call counts as a call.
  uint32_t depth = 0;
  std::optional<uint64_t> caller;    // The step that called its function.
  std::vector<uint32_t> iterations;  // Of each loop that it is in, in its own function, outermost first and from 0.
  std::vector<StepValue> reads;
  std::vector<StepValue> writes;  // With the arguments, in a function's first step.
  bool discards = false;
  std::vector<StepValue> arguments;  // As they were passed, even if the step then writes them.
  uint32_t inlined = 0;              // The inlined call that it is in.
  // The way to it: the sites that began it and that called `function`, and the merge block of each of its loops.
  size_t site = 0;
  size_t call = 0;
  std::vector<size_t> loops;
};

// As the source has it.
const std::string& functionNameOf(const StepSites& sites, const Step& step);

struct StepRange {
  uint64_t first = 0;
  uint64_t count = 0;
  std::optional<SourceLine> line;  // Only the steps on it are counted.
};

struct StepPage {
  std::vector<Step> steps;
  uint64_t total = 0;
  bool discards = false;  // The run does.
};

// Moves past the words of one logged number.
Number takeNumber(Scalar scalar, std::span<const uint32_t>& words);

// `lines` is for each instruction: the source's, or the disassembly's. A record that is cut short or damaged ends the
// run.
StepPage readSteps(const StepSites& sites, std::span<const SourceLine> lines, std::span<const uint32_t> words,
                   const StepRange& range);

}  // namespace vkscope::spirv
