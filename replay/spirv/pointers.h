// Finds where a module follows device addresses.
#pragma once

#include <unordered_map>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

struct Dereference {
  size_t operand;
  bool writes;

  // Of the instructions that write, only atomics have a result before their pointer.
  bool reads() const { return !writes || operand == 2; }
};

// An access chain whose first index steps over whole objects.
inline bool stepsPointer(SpvOp op) { return op == SpvOpPtrAccessChain || op == SpvOpInBoundsPtrAccessChain; }
inline bool isAccessChain(SpvOp op) {
  return op == SpvOpAccessChain || op == SpvOpInBoundsAccessChain || stepsPointer(op);
}
// Its result comes from the pointer that is its third operand.
inline bool derivesPointer(SpvOp op) { return isAccessChain(op) || op == SpvOpCopyObject; }

// Whatever their storage class.
std::vector<Dereference> pointersFollowedBy(uint32_t op);

// The module must outlive it, and its functions must not change meanwhile.
class PhysicalPointers {
 public:
  explicit PhysicalPointers(const Module& module);

  using Dereference = spirv::Dereference;
  std::vector<Dereference> dereferencesOf(const Instruction& instruction) const;

  // The instruction that gave such a pointer; null for any other id.
  const Instruction* definitionOf(uint32_t id) const;

 private:
  std::unordered_map<uint32_t, const Instruction*> definitions_;
};

}  // namespace vkscope::spirv
