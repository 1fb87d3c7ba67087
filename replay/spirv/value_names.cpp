#include "replay/spirv/value_names.h"

#include "replay/base/text.h"
#include "replay/spirv/numbers.h"

namespace vkscope::spirv {
namespace {

// Slang stores a variable's values in a copy whose name begins so.
constexpr std::string_view kMirror = "_dbgvar_";

void append(ValueNames::Name& name, const std::string& words) {
  if (name.parts.back().index) name.parts.emplace_back();
  name.parts.back().text += words;
}

}  // namespace

ValueNames::ValueNames(const Module& module, const Types& types, const TypeReader& reader)
    : types_(types), reader_(reader), debug_(module, types) {
  for (const Instruction& each : module.declarations) {
    if (each.op == SpvOpExtInstImport && stringAt(each, 1).starts_with("NonSemantic."))
      nonSemanticSets_.insert(each[0]);
    if (debug_.is(each, Debug::GlobalVariable) && reader.nameOf(each[11]).empty())
      debugNames_.emplace(each[11], debug_.nameOf(each[1]));
    if (debug_.is(each, Debug::LocalVariable)) localNames_.emplace(debug_.nameOf(each[1]));
  }
  std::set<std::pair<uint32_t, uint32_t>> homes;  // A variable of the source, and where it is stored.
  const Instruction* value = nullptr;
  for (const Instruction& each : module.functions) {
    noteDeclaration(each);
    if (debug_.is(each, Debug::Declare)) homes.emplace(each[4], each[5]);
    if (debug_.is(each, Debug::Value)) value = &each;
    if (each.op == SpvOpStore && value && (*value)[5] == each[1]) {
      const Instruction& chain = types.definitionOf(each[0]);
      if (homes.contains({(*value)[4], chain.op == SpvOpAccessChain ? chain[2] : each[0]}))
        repeated_.insert((*value)[1]);
    }
    if (!isNonSemantic(each) && each.op != SpvOpAccessChain && each.op != SpvOpLine) value = nullptr;
    for (size_t i = 3; each.op == SpvOpFunctionCall && i < each.operands.size(); ++i) arguments_.insert(each[i]);
  }
}

// An optimiser that splits a variable declares each part by a DebugValue of its pointer.
void ValueNames::noteDeclaration(const Instruction& instruction) {
  const bool isPart = debug_.is(instruction, Debug::Value) && types_.definitionOf(instruction[5]).op == SpvOpVariable;
  if (!isPart && !debug_.is(instruction, Debug::Declare)) return;
  // After inlining, a parameter may be declared on a global.
  const Instruction& made = types_.definitionOf(instruction[5]);
  if (made.op == SpvOpVariable && made[2] != SpvStorageClassFunction && !reader_.nameOf(made[1]).empty()) return;
  const std::string name = ofDebugVariable(instruction).parts[0].text;
  if (!name.empty()) debugNames_.emplace(instruction[5], name);
  if (reader_.nameOf(instruction[5]).starts_with(kMirror)) mirrored_.insert(name);
}

// Follows the indices of a DebugValue or a DebugDeclare through the types of the debug information.
ValueNames::Name ValueNames::ofDebugVariable(const Instruction& instruction) const {
  Name name{{{std::string(debug_.nameOf(instruction[4]))}}};
  const Instruction* type = &types_.definitionOf(types_.definitionOf(instruction[4])[5]);
  size_t dimension = 0;
  for (size_t i = 7; i < instruction.operands.size(); ++i) {
    for (uint32_t depth = 0; depth < kDeepest; ++depth) {
      const bool isAlias = debug_.is(*type, Debug::Typedef);
      if (!isAlias && !debug_.is(*type, Debug::TypeQualifier) && !debug_.is(*type, Debug::TypeTemplate)) break;
      type = &types_.definitionOf((*type)[isAlias ? 5 : 4]);
    }
    Words members;
    for (size_t each = 13; debug_.is(*type, Debug::TypeComposite) && each < type->operands.size(); ++each)
      if (debug_.is(types_.definitionOf((*type)[each]), Debug::TypeMember)) members.push_back((*type)[each]);
    const uint64_t constant = reader_.bitsOf(instruction[i]).value_or(UINT64_MAX);
    if (constant < members.size()) {
      append(name, text(".{}", debug_.nameOf(members[constant])));
      type = &types_.definitionOf(types_.definitionOf(members[constant])[5]);
    } else if (debug_.is(*type, Debug::TypeVector) && constant < 4) {
      append(name, text(".{}", std::string_view("xyzw")[constant]));
    } else {
      addIndex(name, instruction[i]);
      // One array type has a count for each of its dimensions.
      if (debug_.is(*type, Debug::TypeArray) && 5 + ++dimension < type->operands.size()) continue;
      dimension = 0;
      type = &types_.definitionOf((*type)[4]);
    }
  }
  return name;
}

// Slang also names the results inside its own library's functions.
bool ValueNames::isNamed(uint32_t id) const {
  const std::string name = declared(id);
  const SpvOp op = types_.definitionOf(id).op;
  if (op == SpvOpVariable || op == SpvOpFunctionParameter) return !name.empty();
  return !name.empty() && !name.starts_with("__") && !localNames_.contains(name);
}

// DXC and Slang wrap its elements in a block.
bool ValueNames::isStructuredBuffer(const Instruction& type) const {
  return type.op == SpvOpTypeStruct && type.operands.size() == 2 &&
         types_.definitionOf(type[1]).op == SpvOpTypeRuntimeArray &&
         (reader_.nameOf(type[0], 0).empty() ? !reader_.nameOf(type[0]).empty()
                                             : reader_.nameOf(type[0], 0) == "__member0");
}

uint32_t ValueNames::typeNamedBy(uint32_t variable) const {
  const Instruction& pointer = types_.typeOf(variable);
  if (pointer.op != SpvOpTypePointer || pointer[1] == SpvStorageClassPhysicalStorageBuffer) return pointer.result();
  const Instruction& type = types_.definitionOf(pointer[2]);
  return isStructuredBuffer(type) ? type[1] : pointer[2];
}

std::string ValueNames::ofId(uint32_t id) const {
  const std::string name = declared(id);
  return name.empty() ? text("%{}", id) : name;
}

std::optional<ValueNames::Name> ValueNames::ofDebugValue(const Instruction& instruction) const {
  if (!debug_.is(instruction, Debug::Value) || repeated_.contains(instruction[1])) return std::nullopt;
  return ofDebugVariable(instruction);
}

bool ValueNames::isNonSemantic(const Instruction& instruction) const {
  return instruction.op == SpvOpExtInst && nonSemanticSets_.contains(instruction[2]);
}

bool ValueNames::setsLine(const Instruction& instruction) const {
  return instruction.op == SpvOpLine || debug_.is(instruction, Debug::Line);
}

std::string ValueNames::declared(uint32_t id) const {
  const auto described = debugNames_.find(id);
  return described == debugNames_.end() ? reader_.nameOf(id) : described->second;
}

ValueNames::Name ValueNames::ofVariable(const Instruction& variable) const {
  const uint32_t id = variable.result();
  const std::string name = declared(id);
  const bool isLocal = variable.op == SpvOpVariable && variable[2] == SpvStorageClassFunction;
  // A block that has no name of its own is known by its members. So is a cbuffer, whose type DXC names after it.
  const uint32_t block = types_.typeOf(id)[2];
  const bool isBare = reader_.nameOf(id).empty() || reader_.nameOf(block) == "type." + name;
  const bool isGlobal = variable.op == SpvOpVariable && !isLocal;
  if (isGlobal && isBare && !reader_.nameOf(block, 0).empty()) return {{{}}};
  // glslang copies arguments, and constant arrays that are indexed, to variables of these names; DXC has the others.
  const bool isMade = name.empty() || name == "indexable" || (name == "param" && arguments_.contains(id)) ||
                      name.starts_with("param.var.") || name.starts_with("temp.var.");
  return {{{ofId(id)}}, isLocal && (isMade || (mirrored_.contains(name) && !debugNames_.contains(id)))};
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
    if (isStructuredBuffer(*type)) {
      type = &types_.definitionOf((*type)[1]);
      continue;
    }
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
