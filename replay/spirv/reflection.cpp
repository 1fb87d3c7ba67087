#include "replay/spirv/reflection.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "replay/spirv/pointers.h"

namespace vkscope::spirv {
namespace {

// What is known of one result id. They are kept in a map, since the id bound of an untrusted module can be huge.
struct Result {
  std::optional<uint32_t> set;
  std::optional<uint32_t> binding;
  bool nonWritable = false;
  std::set<uint32_t> nonWritableMembers;
  bool used = false;
  bool read = false;
  bool written = false;
  bool isImageType = false;
};

// Of the common instructions that have literals, the operands that could name a descriptor's variable.
std::span<const uint32_t> withoutLiterals(SpvOp op, std::span<const uint32_t> operands) {
  constexpr size_t kBeforeExtendedOperands = 4;
  switch (op) {
    case SpvOpLine:
    case SpvOpSwitch:
    case SpvOpVectorShuffle:
    case SpvOpCompositeExtract: return {};
    case SpvOpExtInst: return operands.subspan(std::min(operands.size(), kBeforeExtendedOperands));
    default: return operands;
  }
}

class Reflector {
 public:
  void instruction(SpvOp op, std::span<const uint32_t> operands) {
    const auto operand = [&](size_t i) { return i < operands.size() ? operands[i] : 0; };
    if (inFunctions_) {
      // A literal that is left can look like an id, which only lists one binding too many.
      for (const uint32_t word : withoutLiterals(op, operands))
        if (const auto found = results_.find(word); found != results_.end()) found->second.used = true;
      return;
    }
    switch (op) {
      case SpvOpDecorate:
        if (operand(1) == SpvDecorationDescriptorSet) results_[operand(0)].set = operand(2);
        if (operand(1) == SpvDecorationBinding) results_[operand(0)].binding = operand(2);
        if (operand(1) == SpvDecorationNonWritable) results_[operand(0)].nonWritable = true;
        break;
      case SpvOpMemberDecorate:
        if (operand(2) == SpvDecorationNonWritable) results_[operand(0)].nonWritableMembers.insert(operand(1));
        break;
      case SpvOpGroupDecorate:
        for (size_t i = 1; i < operands.size(); ++i) applyGroup(results_[operand(0)], results_[operands[i]]);
        break;
      case SpvOpTypeStruct:
        results_[operand(0)].nonWritable |= results_[operand(0)].nonWritableMembers.size() + 1 == operands.size();
        break;
      case SpvOpTypeImage: results_[operand(0)].isImageType = true; break;
      case SpvOpTypeArray:
      case SpvOpTypeRuntimeArray: inherit(operand(0), operand(1)); break;
      case SpvOpTypePointer: inherit(operand(0), operand(2)); break;
      case SpvOpVariable: inherit(operand(1), operand(0)); break;
      case SpvOpFunction: inFunctions_ = true; break;
      default: break;
    }
  }

  // Follows what is derived from each descriptor's variable. A use that is not understood reads and writes.
  void followUse(const Instruction& each) {
    switch (each.op) {
      case SpvOpAccessChain:
      case SpvOpInBoundsAccessChain:
      case SpvOpCopyObject:
      case SpvOpImageTexelPointer: derive(each[1], each[2]); break;
      case SpvOpLoad:
        if (results_[each[0]].isImageType) {
          derive(each[1], each[2]);
        } else if (Result* variable = variableOf(each[2])) {
          variable->read = true;
          // A whole array of images may be loaded, and one of them written.
          variable->written |= holdsImages_.contains(each[0]);
        }
        break;
      case SpvOpImageRead:
      case SpvOpAtomicLoad: mark(each[2], true, false); break;
      case SpvOpStore:
        mark(each[0], false, true);
        mark(each[1], true, true);
        break;
      case SpvOpImageWrite: mark(each[0], false, true); break;
      case SpvOpArrayLength:
      case SpvOpImageQuerySize: break;
      default:
        for (const uint32_t word : withoutLiterals(each.op, each.operands)) mark(word, true, true);
    }
  }

  Reflection finish() {
    for (const auto& [id, result] : results_)
      if (result.used && result.binding)
        reflection_.bindings.push_back(
            {result.set.value_or(0), *result.binding, result.written && !result.nonWritable, result.read});
    std::ranges::sort(reflection_.bindings);
    return reflection_;
  }

 private:
  Result* variableOf(uint32_t id) {
    if (const auto found = derived_.find(id); found != derived_.end()) return found->second;
    const auto found = results_.find(id);
    return found != results_.end() && found->second.binding ? &found->second : nullptr;
  }

  void derive(uint32_t id, uint32_t from) {
    if (Result* variable = variableOf(from)) derived_[id] = variable;
  }

  void mark(uint32_t id, bool read, bool written) {
    Result* variable = variableOf(id);
    if (!variable) return;
    variable->read |= read;
    variable->written |= written;
  }

  // Types are declared before their uses, so being read-only passes from a block to its arrays, pointers and variables.
  void inherit(uint32_t id, uint32_t type) {
    const bool nonWritable = results_[type].nonWritable;
    results_[id].nonWritable |= nonWritable;
    if (results_[type].isImageType || holdsImages_.contains(type)) holdsImages_.insert(id);
  }

  static void applyGroup(const Result& group, Result& target) {
    if (group.set) target.set = group.set;
    if (group.binding) target.binding = group.binding;
  }

  std::unordered_map<uint32_t, Result> results_;
  std::unordered_map<uint32_t, Result*> derived_;  // The variable that a pointer or an image comes from.
  std::set<uint32_t> holdsImages_;
  Reflection reflection_;
  bool inFunctions_ = false;
};

}  // namespace

std::optional<Reflection> reflect(std::span<const uint32_t> code) {
  const std::optional<Module> module = Module::parse(code);
  if (!module) return std::nullopt;
  Reflector reflector;
  for (const auto* section : {&module->declarations, &module->functions})
    for (const Instruction& each : *section) reflector.instruction(each.op, each.operands);
  // Twice, since a phi may name a pointer that is defined after it.
  for (int round = 0; round < 2; ++round)
    for (const Instruction& each : module->functions) reflector.followUse(each);
  Reflection reflection = reflector.finish();
  const PhysicalPointers pointers(*module);
  for (const Instruction& each : module->functions) {
    reflection.usesStructureAddresses |= each.op == SpvOpConvertUToAccelerationStructureKHR;
    for (const PhysicalPointers::Dereference& followed : pointers.dereferencesOf(each)) {
      reflection.usesDeviceAddresses = true;
      reflection.writesDeviceAddresses |= followed.writes;
    }
  }
  return reflection;
}

}  // namespace vkscope::spirv
