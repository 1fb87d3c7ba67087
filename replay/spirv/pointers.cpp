#include "replay/spirv/pointers.h"

#include <set>

#include "replay/spirv/numbers.h"

namespace vkscope::spirv {
namespace {

using Dereferences = std::vector<Dereference>;

}  // namespace

Dereferences pointersFollowedBy(uint32_t op) {
  switch (op) {
    case SpvOpLoad:
    case SpvOpAtomicLoad:
    case SpvOpCooperativeMatrixLoadNV:
    case kOpCooperativeMatrixLoad: return {{2, false}};
    case SpvOpStore:
    case SpvOpAtomicStore:
    case SpvOpCooperativeMatrixStoreNV:
    case kOpCooperativeMatrixStore: return {{0, true}};
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized: return {{0, true}, {1, false}};
    case SpvOpAtomicFAddEXT:
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT: return {{2, true}};
    // The only extended instructions that take a pointer to a buffer, Modf and Frexp, write through their second
    // operand.
    case SpvOpExtInst: return {{5, true}};
    default: return op >= SpvOpAtomicExchange && op <= SpvOpAtomicXor ? Dereferences{{2, true}} : Dereferences{};
  }
}

PhysicalPointers::PhysicalPointers(const Module& module) {
  std::set<uint32_t> types;
  for (const Instruction& each : module.declarations) {
    const bool isPointer = each.op == SpvOpTypePointer || uint32_t(each.op) == kOpTypeUntypedPointer;
    if (isPointer && each[1] == SpvStorageClassPhysicalStorageBuffer) types.insert(each[0]);
  }
  for (const Instruction& each : module.functions)
    if (types.contains(each.resultType())) definitions_.emplace(each.result(), &each);
}

std::vector<PhysicalPointers::Dereference> PhysicalPointers::dereferencesOf(const Instruction& instruction) const {
  if (definitions_.empty()) return {};
  Dereferences found = pointersFollowedBy(instruction.op);
  std::erase_if(found, [&](const Dereference& each) { return !definitions_.contains(instruction[each.operand]); });
  return found;
}

const Instruction* PhysicalPointers::definitionOf(uint32_t id) const {
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? nullptr : found->second;
}

}  // namespace vkscope::spirv
