#include "replay/spirv/interface.h"

#include <algorithm>
#include <set>

#include "replay/base/bytes.h"
#include "replay/base/text.h"
#include "replay/spirv/control_flow.h"
#include "replay/spirv/type_reader.h"

namespace vkscope::spirv {
namespace {

// Literals that happen to equal a variable's id must not count, so only operands that can be pointers do.
std::span<const uint32_t> possiblePointers(const Instruction& instruction) {
  const std::span<const uint32_t> all = instruction.operands;
  const auto part = [&](size_t first, size_t count) {
    return first < all.size() ? all.subspan(first, std::min(count, all.size() - first)) : all.first(0);
  };
  switch (instruction.op) {
    case SpvOpStore:
    case SpvOpCopyMemory: return part(0, 2);
    case SpvOpAtomicStore: return part(0, 1);
    case SpvOpFunctionCall:
    case SpvOpSelect:
    case SpvOpPhi: return part(2, all.size());
    case SpvOpReturnValue: return all;
    default: return instruction.resultType() ? part(2, 1) : all.first(0);
  }
}

std::set<uint32_t> namedBy(const Module& module, uint32_t entryFunction) {
  const ControlFlow flow(module);
  const std::optional<size_t> entry = flow.functionWithId(entryFunction);
  std::set<uint32_t> named;
  if (!entry) return named;
  for (const size_t i : flow.instructionsFrom(*entry))
    for (const uint32_t id : possiblePointers(module.functions[i])) named.insert(id);
  return named;
}

class InterfaceReader {
 public:
  InterfaceReader(const Module& module, const Instruction& entry, const Specialisation& specialisation)
      : module_(module),
        entry_(entry),
        specialisation_(specialisation),
        types_(module),
        reader_(module, types_, specialisation, found_.types),
        named_(namedBy(module, entry[1])) {}

  Interface reflect() {
    const size_t firstListed = std::min(3 + (stringAt(entry_, 2).size() / 4), entry_.operands.size());
    const std::set<uint32_t> listed(entry_.operands.begin() + ptrdiff_t(firstListed), entry_.operands.end());
    for (const Instruction& each : module_.declarations) {
      if (const auto id = types_.decoration(each.result(), SpvDecorationSpecId)) addConstant(each, *id);
      if (each.op != SpvOpVariable) continue;
      const uint32_t type = types_.definitionOf(each[0])[2];
      if (each[2] == SpvStorageClassInput || each[2] == SpvStorageClassOutput) {
        if (listed.contains(each[1])) addVarying(each[1], type, each[2] == SpvStorageClassInput);
      } else if (each[2] == SpvStorageClassPushConstant) {
        if (named_.contains(each[1])) found_.pushConstants = {each[1], nameOf(each[1], type), reader_.read(type)};
      } else if (const auto binding = types_.decoration(each[1], SpvDecorationBinding)) {
        addParameter(each, type, *binding);
      }
    }
    std::ranges::stable_sort(found_.parameters, {}, [](const auto& each) { return std::pair(each.set, each.binding); });
    std::ranges::stable_sort(found_.constants, {}, &Interface::Constant::id);
    for (auto* list : {&found_.inputs, &found_.outputs})
      std::ranges::stable_sort(
          *list, {}, [](const auto& each) { return std::pair(each.location.value_or(UINT32_MAX), each.component); });
    return std::move(found_);
  }

 private:
  std::string nameOf(uint32_t variable, uint32_t type) const {
    const std::string own = reader_.nameOf(variable);
    return own.empty() ? reader_.nameOf(type) : own;
  }

  void addConstant(const Instruction& constant, uint32_t id) {
    const std::optional<Scalar> scalar = reader_.scalarOf(constant[0]);
    const std::optional<uint64_t> bits = reader_.bitsOf(constant[1]);
    if (!scalar || !bits) return;
    const uint64_t own = constant.op == SpvOpSpecConstantTrue ? 1 : constant[2] | (uint64_t{constant[3]} << 32);
    found_.constants.push_back({id, reader_.nameOf(constant[1]), *scalar, decode(*scalar, bytesOf(&own).data()),
                                decode(*scalar, bytesOf(&*bits).data()), specialisation_.contains(id)});
  }

  void addParameter(const Instruction& variable, uint32_t type, uint32_t binding) {
    using Kind = Interface::Parameter::Kind;
    Interface::Parameter parameter{.variable = variable[1],
                                   .set = types_.decoration(variable[1], SpvDecorationDescriptorSet).value_or(0),
                                   .binding = binding,
                                   .used = named_.contains(variable[1])};
    const Instruction& outer = types_.definitionOf(type);
    if (outer.op == SpvOpTypeArray || outer.op == SpvOpTypeRuntimeArray) {
      parameter.count = reader_.bitsOf(outer[2]);
      type = outer[1];
    }
    parameter.name = nameOf(variable[1], type);
    parameter.type = reader_.read(type);
    if (variable[2] == SpvStorageClassStorageBuffer || types_.decoration(type, SpvDecorationBufferBlock)) {
      parameter.kind = Kind::StorageBlock;
    } else if (variable[2] == SpvStorageClassUniform) {
      parameter.kind = Kind::UniformBlock;
    }
    found_.parameters.push_back(std::move(parameter));
  }

  bool isArrayed(uint32_t variable, bool input) const {
    switch (entry_[0]) {
      case SpvExecutionModelTessellationControl: return true;
      case SpvExecutionModelTessellationEvaluation:
      case SpvExecutionModelGeometry: return input;
      case SpvExecutionModelMeshEXT: return !input;
      default: return types_.decoration(variable, SpvDecorationPerVertexKHR).has_value();
    }
  }

  void decorate(Interface::Varying& varying, uint32_t id, uint32_t member) const {
    const auto decoration = [&](SpvDecoration which) { return types_.decoration(id, which, member); };
    if (const auto location = decoration(SpvDecorationLocation)) varying.location = location;
    if (const auto builtIn = decoration(SpvDecorationBuiltIn)) varying.builtIn = SpvBuiltIn(*builtIn & INT32_MAX);
    varying.component = decoration(SpvDecorationComponent).value_or(0);
    varying.perPatch = varying.perPatch || decoration(SpvDecorationPatch);
    varying.perPrimitive = varying.perPrimitive || decoration(SpvDecorationPerPrimitiveEXT);
  }

  void addVarying(uint32_t variable, uint32_t type, bool input) {
    std::vector<Interface::Varying>& list = input ? found_.inputs : found_.outputs;
    Interface::Varying whole{.variable = variable, .name = reader_.nameOf(variable)};
    decorate(whole, variable, UINT32_MAX);
    const Instruction& outer = types_.definitionOf(type);
    const bool isLevel = whole.builtIn == SpvBuiltInTessLevelOuter || whole.builtIn == SpvBuiltInTessLevelInner;
    whole.arrayed = outer.op == SpvOpTypeArray && !whole.perPatch && !isLevel && isArrayed(variable, input);
    if (whole.arrayed) type = outer[1];
    whole.type = reader_.read(type);
    if (!types_.decoration(type, SpvDecorationBlock)) {
      list.push_back(std::move(whole));
      return;
    }
    const std::vector<ValueType::Member>& members = found_.types[whole.type].members;
    for (uint32_t i = 0; i < members.size(); ++i) {
      Interface::Varying& part = list.emplace_back(whole);
      decorate(part, type, i);
      part.member = i;
      part.type = members[i].type;
      part.name = reader_.nameOf(type, i);
      if (!part.builtIn && !part.name.empty() && !whole.name.empty()) part.name = text("{}.{}", whole.name, part.name);
      if (part.location) whole.location = *part.location + locationsOf(found_.types, part.type);
    }
  }

  const Module& module_;
  const Instruction& entry_;
  const Specialisation& specialisation_;
  Interface found_;
  Types types_;
  TypeReader reader_;
  std::set<uint32_t> named_;
};

}  // namespace

uint32_t locationsOf(const ValueTypes& types, TypeIndex index) {
  uint32_t count = 0;
  for (const Field& field : fieldsOf(types, index, {}, UINT64_MAX, 256)) {
    const ValueType& type = types[field.type];
    count += type.columns * (type.rows * sizeOf(type.scalar) > 16 ? 2 : 1);
  }
  return count;
}

std::optional<Interface> reflectInterface(const Module& module, SpvExecutionModel model, std::string_view entryPoint,
                                          const Specialisation& specialisation) {
  for (const Instruction& each : module.declarations)
    if (each.op == SpvOpEntryPoint && each[0] == uint32_t(model) && stringAt(each, 2) == entryPoint)
      return InterfaceReader(module, each, specialisation).reflect();
  return std::nullopt;
}

}  // namespace vkscope::spirv
