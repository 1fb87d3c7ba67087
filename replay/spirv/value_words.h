// Lets a probe take a value apart into the words that it logs.
#pragma once

#include "replay/spirv/emitter.h"
#include "replay/spirv/types.h"
#include "replay/spirv/value_type.h"

namespace vkscope::spirv {

// Each number is a word, or two for 64 bits; narrow ones are widened. All that it is given must outlive it.
class ValueWords {
 public:
  // `types` are of the module as it was before the probe.
  ValueWords(Emitter& out, const Types& types, const ValueTypes& shapes) : out_(out), types_(types), shapes_(shapes) {}

  // Appends their ids. `shape` tells the lengths of arrays as they were specialised.
  void flatten(uint32_t value, const Instruction& type, const ValueType& shape, Words& words);

 private:
  uint32_t asWord(uint32_t value, uint32_t type);
  void flattenNarrow(uint32_t value, const Instruction& scalar, uint32_t count, Words& words);

  Emitter& out_;
  const Types& types_;
  const ValueTypes& shapes_;
};

}  // namespace vkscope::spirv
