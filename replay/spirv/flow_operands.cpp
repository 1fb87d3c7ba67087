#include "replay/spirv/flow_operands.h"

#include "replay/spirv/pointers.h"
#include "replay/spirv/shapes.h"

namespace vkscope::spirv {
namespace {

bool isOwn(uint32_t pointer, const Types& types) {
  const uint32_t storage = types.typeOf(pointer)[1];
  return storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate;
}

}  // namespace

bool isAtomic(SpvOp op) {
  return op == SpvOpAtomicLoad || (op >= SpvOpAtomicExchange && op <= SpvOpAtomicXor) || op == SpvOpAtomicFAddEXT ||
         op == SpvOpAtomicFMinEXT || op == SpvOpAtomicFMaxEXT;
}

size_t imageMaskOf(SpvOp op) {
  const bool hasMore = op == SpvOpImageSampleDrefImplicitLod || op == SpvOpImageSampleDrefExplicitLod ||
                       op == SpvOpImageSampleProjDrefImplicitLod || op == SpvOpImageSampleProjDrefExplicitLod ||
                       op == SpvOpImageGather || op == SpvOpImageDrefGather;
  return hasMore ? 5 : 4;
}

Words flowOperandsOf(const Instruction& instruction, const Types& types) {
  const SpvOp op = instruction.op;
  Words ids;
  for (size_t i = 3; i < instruction.operands.size(); ++i)
    if (isAccessChain(op) ? types.definitionOf(instruction[i]).op != SpvOpConstant
                          : readsTexel(op) && i != imageMaskOf(op))
      ids.push_back(instruction[i]);
  if (op == SpvOpSelect) return {instruction[2]};
  if (op == SpvOpVectorExtractDynamic || op == SpvOpImageTexelPointer) return {instruction[3]};
  if (op == SpvOpVectorInsertDynamic) return {instruction[4]};
  if (op == SpvOpImageWrite) return {instruction[1], instruction[2]};
  if (op == SpvOpStore && !isOwn(instruction[0], types)) ids.push_back(instruction[1]);
  // Only an address can be logged.
  for (const Dereference& each : pointersFollowedBy(op))
    if (types.typeOf(instruction[each.operand]).op == SpvOpTypePointer) ids.push_back(instruction[each.operand]);
  return ids;
}

bool readsOutside(const Instruction& instruction, const Types& types) {
  return readsTexel(instruction.op) || isAtomic(instruction.op) ||
         (instruction.op == SpvOpLoad && !isOwn(instruction[2], types));
}

bool isComponentwise(const Instruction& instruction) {
  const auto within = [](uint32_t value, uint32_t first, uint32_t last) { return value >= first && value <= last; };
  const SpvOp op = instruction.op;
  // From Round to Exp2 and the roots; from Modf to Ldexp but for those that give structures; NMin, NMax and NClamp.
  if (op == SpvOpExtInst)
    return within(instruction[3], 1, 32) || instruction[3] == 35 || within(instruction[3], 37, 51) ||
           instruction[3] == 53 || within(instruction[3], 73, 75) || within(instruction[3], 79, 81);
  return within(op, SpvOpConvertFToU, SpvOpMatrixTimesScalar) || within(op, SpvOpIsNan, SpvOpBitCount) ||
         within(op, SpvOpDPdx, SpvOpFwidthCoarse) || op == SpvOpCopyLogical;
}

bool crossesInvocations(SpvOp op) {
  return (op >= SpvOpDPdx && op <= SpvOpFwidthCoarse) ||
         (op >= SpvOpGroupNonUniformElect && op <= SpvOpGroupNonUniformQuadSwap) ||
         (op >= SpvOpSubgroupBallotKHR && op <= SpvOpSubgroupReadInvocationKHR);
}

}  // namespace vkscope::spirv
