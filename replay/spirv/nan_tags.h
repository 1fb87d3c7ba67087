// The tags that stand beside a module's floating-point values: their types, and the code that takes them apart.
#pragma once

#include "replay/spirv/fault_log.h"

namespace vkscope::spirv {

// A value's tags have its shape, so the same indices reach a number and its tag. A leaf is one floating-point number;
// those of a long array, or of one whose length is specialised, are passed over.
class NanTags {
 public:
  NanTags(FaultWriter& writer, bool infinities) : writer_(writer), out_(writer.out), infinities_(infinities) {}

  // Zero for a type that holds no floating-point number.
  uint32_t typeFor(uint32_t type);
  // For each leaf, whether it is a NaN.
  Words nansIn(uint32_t value, uint32_t type);
  Words leavesOf(uint32_t tags, uint32_t type);
  // From as many leaves as those two give.
  uint32_t assemble(uint32_t type, std::span<const uint32_t>& leaves);
  // Of a scalar, a vector or a matrix, as `loggedOperandsOf` has it.
  Words wordsOf(uint32_t value, uint32_t type);
  bool isNanConstant(uint32_t id, uint32_t depth = 0) const;

 private:
  struct Bits {
    uint32_t upper = 0;
    uint32_t lower = 0;  // Only of 64 bits.
  };

  const Instruction& definitionOf(uint32_t id) const { return writer_.types.definitionOf(id); }
  Words partsOf(const Instruction& type) const;
  uint32_t declare(SpvOp op, const Words& operands);
  void forEachNumber(uint32_t value, uint32_t type, const std::function<void(Bits)>& visit);

  FaultWriter& writer_;
  Emitter& out_;
  bool infinities_;
  std::map<uint32_t, uint32_t> types_;
  std::map<std::pair<SpvOp, Words>, uint32_t> declared_;
};

}  // namespace vkscope::spirv
