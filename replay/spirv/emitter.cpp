#include "replay/spirv/emitter.h"

#include <algorithm>
#include <utility>

namespace vkscope::spirv {

Emitter::Emitter(Module& module)
    : module(module),
      word(module.type(SpvOpTypeInt, {32, 0})),
      pair(module.type(SpvOpTypeVector, {word, 2})),
      truth(module.type(SpvOpTypeBool)) {}

uint32_t Emitter::value(SpvOp op, uint32_t type, const Words& operands) {
  Instruction& added = code.emplace_back(Instruction{op, {type, module.newId()}});
  added.operands.insert(added.operands.end(), operands.begin(), operands.end());
  return added[1];
}

uint32_t Emitter::define(uint32_t resultType, const Words& parameterTypes,
                         const std::function<uint32_t(const Words&)>& body) {
  std::vector<Instruction> outside = std::exchange(code, {});
  Words signature{resultType};
  for (const uint32_t type : parameterTypes) signature.push_back(type);
  const uint32_t function =
      value(SpvOpFunction, resultType, {SpvFunctionControlMaskNone, module.type(SpvOpTypeFunction, signature)});
  Words parameters;
  for (const uint32_t type : parameterTypes) parameters.push_back(value(SpvOpFunctionParameter, type, {}));
  statement(SpvOpLabel, {module.newId()});
  if (const uint32_t result = body(parameters)) {
    statement(SpvOpReturnValue, {result});
  } else {
    statement(SpvOpReturn);
  }
  statement(SpvOpFunctionEnd);
  module.probes.insert(module.probes.end(), code.begin(), code.end());
  code = std::move(outside);
  return function;
}

void Emitter::when(uint32_t condition, const std::function<void()>& body) {
  const uint32_t inside = module.newId();
  const uint32_t after = module.newId();
  statement(SpvOpSelectionMerge, {after, SpvSelectionControlMaskNone});
  statement(SpvOpBranchConditional, {condition, inside, after});
  statement(SpvOpLabel, {inside});
  body();
  statement(SpvOpBranch, {after});
  statement(SpvOpLabel, {after});
}

Emitter::Address Emitter::unpack(uint32_t vector, uint32_t first) {
  return {value(SpvOpCompositeExtract, word, {vector, first}), value(SpvOpCompositeExtract, word, {vector, first + 1})};
}

Emitter::Address Emitter::add(Address a, Address b) {
  const uint32_t low = value(SpvOpIAdd, word, {a.low, b.low});
  return {low, value(SpvOpIAdd, word, {value(SpvOpIAdd, word, {a.high, b.high}), oneIfBelow(low, a.low)})};
}

Emitter::Address Emitter::subtract(Address a, Address b) {
  return {value(SpvOpISub, word, {a.low, b.low}),
          value(SpvOpISub, word, {value(SpvOpISub, word, {a.high, b.high}), oneIfBelow(a.low, b.low)})};
}

Emitter::Address Emitter::element(uint64_t start, uint32_t index, uint32_t stride) {
  const uint32_t offset = value(SpvOpIMul, word, {index, module.constant(stride)});
  const Address first = constant(start);
  return add(first, {offset, module.constant(0)});
}

uint32_t Emitter::isBelow(Address a, Address b) {
  return value(SpvOpSelect, truth,
               {value(SpvOpIEqual, truth, {a.high, b.high}), value(SpvOpULessThan, truth, {a.low, b.low}),
                value(SpvOpULessThan, truth, {a.high, b.high})});
}

Emitter::Address Emitter::select(uint32_t condition, Address a, Address b) {
  return {value(SpvOpSelect, word, {condition, a.low, b.low}), value(SpvOpSelect, word, {condition, a.high, b.high})};
}

uint32_t Emitter::load(uint32_t type, Address at, uint32_t alignment) {
  return value(SpvOpLoad, type, {pointerTo(type, at), SpvMemoryAccessAlignedMask, alignment});
}

void Emitter::store(uint32_t type, Address at, uint32_t stored, uint32_t alignment) {
  statement(SpvOpStore, {pointerTo(type, at), stored, SpvMemoryAccessAlignedMask, alignment});
}

uint32_t Emitter::atomic(SpvOp op, Address at, uint32_t operand) {
  // Under Vulkan's memory model the device's scope needs a feature, and under the older one there is no other.
  const bool vulkanModel = std::ranges::any_of(module.declarations, [](const Instruction& each) {
    return each.op == SpvOpMemoryModel && each[1] == SpvMemoryModelVulkan;
  });
  return value(op, word,
               {pointerTo(word, at), module.constant(vulkanModel ? SpvScopeQueueFamily : SpvScopeDevice),
                module.constant(SpvMemorySemanticsMaskNone), operand});
}

void Emitter::addToLong(Address sum, uint32_t amount) {
  const uint32_t before = atomic(SpvOpAtomicIAdd, sum, amount);
  when(value(SpvOpULessThan, truth, {value(SpvOpIAdd, word, {before, amount}), amount}),
       [&] { atomic(SpvOpAtomicIAdd, add(sum, constant(sizeof(uint32_t))), module.constant(1)); });
}

uint32_t Emitter::oneIfBelow(uint32_t a, uint32_t b) {
  return value(SpvOpSelect, word, {value(SpvOpULessThan, truth, {a, b}), module.constant(1), module.constant(0)});
}

uint32_t Emitter::pointerTo(uint32_t type, Address at) {
  module.requireAddresses();
  return value(SpvOpBitcast, module.type(SpvOpTypePointer, {SpvStorageClassPhysicalStorageBuffer, type}), {pack(at)});
}

}  // namespace vkscope::spirv
