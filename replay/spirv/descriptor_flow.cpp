#include "replay/spirv/descriptor_flow.h"

#include <algorithm>

#include "replay/base/text.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/pointers.h"

namespace vkscope::spirv {
namespace {

constexpr uint32_t kFirstExtensionOp = 4096;

bool isArray(const Instruction& type) { return type.op == SpvOpTypeArray || type.op == SpvOpTypeRuntimeArray; }

bool readsImage(SpvOp op) {
  return (op >= SpvOpImageSampleImplicitLod && op <= SpvOpImageRead) ||
         (op >= SpvOpImageQueryFormat && op <= SpvOpImageQuerySamples) ||
         (op >= SpvOpImageSparseSampleImplicitLod && op <= SpvOpImageSparseDrefGather) || op == SpvOpImageSparseRead;
}

}  // namespace

DescriptorFlow::DescriptorFlow(const Module& module, const Types& types, bool singles) : types_(types) {
  findVariables(module, singles);
  if (variables_.empty()) return;
  uint32_t function = 0;
  for (const Instruction& each : module.functions) {
    if (each.op == SpvOpFunction) function = each[1];
    if (each.op == SpvOpFunctionParameter) parameters_[function].push_back(each[1]);
  }
  // A call may come after its function, and a phi before its operands.
  for (size_t known = 0; known != carriers_.size();) {
    known = carriers_.size();
    for (const Instruction& each : module.functions) follow(each);
  }
  for (const Instruction& each : module.functions) {
    if (!escapes(each)) continue;
    obstacle_ = each.op == SpvOpStore || each.op == SpvOpVariable
                    ? "keeps an element of a descriptor array in a variable"
                    : text("gives a descriptor array, or an element of one, to SPIR-V opcode {}", uint32_t(each.op));
  }
}

void DescriptorFlow::findVariables(const Module& module, bool singles) {
  std::set<SetAndBinding> arrays;
  std::set<SetAndBinding> others;
  for (const Instruction& each : module.declarations) {
    if (each.op == SpvOpGroupDecorate) obstacle_ = "has decoration groups";
    const bool untyped = uint32_t(each.op) == kOpUntypedVariable;
    const auto binding = types_.decoration(each[1], SpvDecorationBinding);
    if ((each.op != SpvOpVariable && !untyped) || !binding) continue;
    if (untyped) obstacle_ = "has untyped descriptors";
    const SetAndBinding place{types_.decoration(each[1], SpvDecorationDescriptorSet).value_or(0), *binding};
    const Instruction& pointee = types_.definitionOf(types_.typeOf(each[1])[2]);
    const SpvOp element = isArray(pointee) ? types_.definitionOf(pointee[1]).op : pointee.op;
    if (element == SpvOpTypeImage || element == SpvOpTypeSampledImage || element == SpvOpTypeStruct) {
      variables_[each[1]] = place;
      if (singles || isArray(pointee)) arrays.insert(place);
    } else if (element != SpvOpTypeSampler) {
      others.insert(place);
    }
  }
  std::erase_if(variables_,
                [&](const auto& each) { return !arrays.contains(each.second) || others.contains(each.second); });
  for (const auto& [id, place] : variables_) carriers_[id] = isArray(types_.definitionOf(types_.typeOf(id)[2]));
}

const Words& DescriptorFlow::parametersOf(uint32_t function) const {
  static const Words kNone;
  const auto found = parameters_.find(function);
  return found == parameters_.end() ? kNone : found->second;
}

bool DescriptorFlow::loadsHandle(const Instruction& instruction) const {
  return instruction.op == SpvOpLoad && types_.typeOf(instruction[2])[1] == SpvStorageClassUniformConstant;
}

void DescriptorFlow::follow(const Instruction& instruction) {
  const auto pass = [&](uint32_t from, uint32_t to, bool indexes = false) {
    if (const auto found = carriers_.find(from); found != carriers_.end())
      carriers_.emplace(to, found->second && !indexes);
  };
  const size_t count = instruction.operands.size();
  switch (instruction.op) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: pass(instruction[2], instruction[1], count > 3); break;
    case SpvOpLoad:
      if (loadsHandle(instruction)) pass(instruction[2], instruction[1]);
      break;
    case SpvOpPtrAccessChain:
    case SpvOpCopyObject:
    case SpvOpSampledImage:
    case SpvOpImage:
    case SpvOpImageTexelPointer: pass(instruction[2], instruction[1]); break;
    case SpvOpSelect:
      for (const size_t i : {3, 4}) pass(instruction[i], instruction[1]);
      break;
    case SpvOpPhi:
      for (size_t i = 2; i < count; i += 2) pass(instruction[i], instruction[1]);
      break;
    case SpvOpFunctionCall: {
      size_t argument = 3;
      for (const uint32_t parameter : parametersOf(instruction[2])) pass(instruction[argument++], parameter);
      break;
    }
    default: break;
  }
}

std::vector<DescriptorFlow::Use> DescriptorFlow::usesOf(const Instruction& instruction) const {
  std::vector<Use> uses;
  if (readsImage(instruction.op) || instruction.op == SpvOpArrayLength) {
    uses.push_back({instruction[2], true, false});
  } else if (instruction.op == SpvOpImageWrite) {
    uses.push_back({instruction[0], false, true});
  } else if (!loadsHandle(instruction)) {
    for (const Dereference& each : pointersFollowedBy(instruction.op))
      uses.push_back({instruction[each.operand], each.reads(), each.writes});
  }
  std::erase_if(uses, [&](const Use& each) { return !carriers_.contains(each.carrier); });
  return uses;
}

bool DescriptorFlow::escapes(const Instruction& instruction) const {
  const auto carries = [&](uint32_t id) { return carriers_.contains(id); };
  const auto isWhole = [&](uint32_t id) { return carries(id) && carriers_.at(id); };
  switch (instruction.op) {
    case SpvOpStore: return carries(instruction[1]) || isWhole(instruction[0]);
    case SpvOpReturnValue: return carries(instruction[0]);
    case SpvOpVariable: return carries(instruction[3]);
    case SpvOpBitcast:
    case SpvOpCopyLogical:
    case SpvOpCompositeInsert: return carries(instruction[2]);
    case SpvOpCompositeConstruct: return std::ranges::any_of(instruction.operands, carries);
    case SpvOpLoad:
    case SpvOpPtrAccessChain: return isWhole(instruction[2]);
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized:
      return isWhole(instruction[0]) || isWhole(instruction[1]) ||
             (carries(instruction[1]) && types_.typeOf(instruction[1])[1] == SpvStorageClassUniformConstant);
    default:
      // A literal that looks like an id only costs the probe.
      return uint32_t(instruction.op) >= kFirstExtensionOp && pointersFollowedBy(instruction.op).empty() &&
             std::ranges::any_of(instruction.operands, carries);
  }
}

}  // namespace vkscope::spirv
