#include "replay/spirv/value_names.h"

#include "replay/base/text.h"

namespace vkscope::spirv {
namespace {

// Of NonSemantic.Shader.DebugInfo.
constexpr uint32_t kDebugGlobalVariable = 18, kDebugDeclare = 28, kDebugValue = 29, kDebugLine = 103;
// A malformed module may have a loop.
constexpr uint32_t kDeepest = 64;

void append(ValueNames::Name& name, const std::string& words) {
  if (name.parts.back().index) name.parts.emplace_back();
  name.parts.back().text += words;
}

}  // namespace

ValueNames::ValueNames(const Module& module, const Types& types, const TypeReader& reader)
    : types_(types), reader_(reader) {
  for (const Instruction& each : module.declarations) {
    if (each.op == SpvOpExtInstImport && stringAt(each, 1).starts_with("NonSemantic."))
      nonSemanticSets_.insert(each[0]);
    if (each.op == SpvOpExtInstImport && stringAt(each, 1).starts_with("NonSemantic.Shader.DebugInfo."))
      debugSet_ = each[0];
    if (isDebug(each, kDebugGlobalVariable)) debugVariables_.emplace(each[11], each[1]);
  }
  for (const Instruction& each : module.functions) {
    if (isDebug(each, kDebugDeclare)) debugVariables_.emplace(each[5], each[4]);
    for (size_t i = 3; each.op == SpvOpFunctionCall && i < each.operands.size(); ++i) arguments_.insert(each[i]);
  }
}

std::string ValueNames::ofId(uint32_t id) const {
  const std::string name = declared(id);
  return name.empty() ? text("%{}", id) : name;
}

std::optional<ValueNames::Name> ValueNames::ofDebugValue(const Instruction& instruction) const {
  if (!isDebug(instruction, kDebugValue)) return std::nullopt;
  Name name{{{std::string(stringAt(types_.definitionOf(types_.definitionOf(instruction[4])[4]), 1))}}};
  for (size_t i = 7; i < instruction.operands.size(); ++i) addIndex(name, instruction[i]);
  return name;
}

bool ValueNames::isNonSemantic(const Instruction& instruction) const {
  return instruction.op == SpvOpExtInst && nonSemanticSets_.contains(instruction[2]);
}

bool ValueNames::setsLine(const Instruction& instruction) const {
  return instruction.op == SpvOpLine || isDebug(instruction, kDebugLine);
}

bool ValueNames::isDebug(const Instruction& instruction, uint32_t which) const {
  return instruction.op == SpvOpExtInst && instruction[2] == debugSet_ && instruction[3] == which;
}

std::string ValueNames::declared(uint32_t id) const {
  const auto described = debugVariables_.find(id);
  std::string name = reader_.nameOf(id);
  if (!name.empty() || described == debugVariables_.end()) return name;
  return std::string(stringAt(types_.definitionOf(types_.definitionOf(described->second)[4]), 1));
}

ValueNames::Name ValueNames::ofVariable(const Instruction& variable) const {
  const uint32_t id = variable.result();
  const std::string name = declared(id);
  const bool isLocal = variable.op == SpvOpVariable && variable[2] == SpvStorageClassFunction;
  // A block that has no name of its own is known by its members.
  if (!isLocal && reader_.nameOf(id).empty() && !reader_.nameOf(types_.typeOf(id)[2], 0).empty()) return {{{}}};
  // glslang copies arguments, and constant arrays that are indexed, to variables of these names.
  const bool isMade = name.empty() || name == "indexable" || (name == "param" && arguments_.contains(id));
  return {{{ofId(id)}}, isLocal && isMade};
}

void ValueNames::addIndex(Name& name, uint32_t index) const {
  if (const std::optional<uint64_t> constant = reader_.bitsOf(index)) return append(name, text("[{}]", *constant));
  append(name, "");
  name.parts.back().index = index;
}

ValueNames::Name ValueNames::follow(uint32_t id, uint32_t depth) const {
  const Instruction& made = types_.definitionOf(id);
  if (depth > kDeepest) return {{{ofId(id)}}};
  switch (made.op) {
    case SpvOpVariable:
    case SpvOpFunctionParameter: return ofVariable(made);
    // An image is named as its variable, and so is what a device address leads to.
    case SpvOpLoad:
    case SpvOpCopyObject:
    case SpvOpSampledImage:
    case SpvOpImage: return {follow(made[2], depth + 1).parts};
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: break;
    default: return {{{ofId(id)}}};
  }
  Name name = follow(made[2], depth + 1);
  size_t next = 3;
  if (made.op == SpvOpPtrAccessChain || made.op == SpvOpInBoundsPtrAccessChain) addIndex(name, made[next++]);
  for (const Instruction* type = &types_.definitionOf(types_.typeOf(made[2])[2]); next < made.operands.size(); ++next) {
    const std::optional<uint64_t> constant = reader_.bitsOf(made[next]);
    const auto member = static_cast<uint32_t>(type->op == SpvOpTypeStruct ? constant.value_or(0) : 0);
    if (type->op == SpvOpTypeStruct) {
      const std::string own = reader_.nameOf(type->result(), member);
      const bool isFirst = name.parts.size() == 1 && name.parts[0].text.empty() && !name.parts[0].index;
      append(name, (isFirst ? "" : ".") + (own.empty() ? text("_{}", member) : own));
    } else if (type->op == SpvOpTypeVector && constant && *constant < 4) {
      append(name, text(".{}", std::string_view("xyzw")[*constant]));
    } else {
      addIndex(name, made[next]);
    }
    type = &types_.definitionOf((*type)[size_t{member} + 1]);
  }
  return name;
}

}  // namespace vkscope::spirv
