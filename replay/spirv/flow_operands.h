// What a run must log for its data flow to be followed, and how instructions pass their operands' components on.
#pragma once

#include "replay/spirv/types.h"

namespace vkscope::spirv {

inline bool readsTexel(SpvOp op) { return op >= SpvOpImageSampleImplicitLod && op <= SpvOpImageRead; }
bool isAtomic(SpvOp op);
// The place of the mask of an instruction that reads a texel.
size_t imageMaskOf(SpvOp op);

// The indices, coordinates, addresses and choices that decide where the instruction's data comes from, and what it
// writes outside the invocation.
Words flowOperandsOf(const Instruction& instruction, const Types& types);
// Its result comes from outside the invocation.
bool readsOutside(const Instruction& instruction, const Types& types);

// Each component of the result is made from the same component of each operand, or from a scalar. An extended
// instruction is taken for one of GLSL.std.450.
bool isComponentwise(const Instruction& instruction);
// The result depends on what other invocations hold: a derivative, or an operation on a subgroup.
bool crossesInvocations(SpvOp op);

}  // namespace vkscope::spirv
