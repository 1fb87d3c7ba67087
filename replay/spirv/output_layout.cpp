#include "replay/spirv/output_layout.h"

#include <algorithm>
#include <set>

#include "replay/base/error.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {
namespace {

using TypeKind = ValueType::Kind;

// Far more than any device has, so only a damaged module comes to it.
constexpr uint32_t kMostWords = 4096;

Scalar logged(Scalar scalar) {
  if (sizeOf(scalar) == sizeof(uint64_t)) return scalar;
  if (isFloat(scalar)) return Scalar::Float32;
  return scalar == Scalar::Int8 || scalar == Scalar::Int16 || scalar == Scalar::Int32 ? Scalar::Int32 : Scalar::Uint32;
}

uint32_t wordsIn(const ValueType& numbers) { return numbers.rows * sizeOf(logged(numbers.scalar)) / sizeof(uint32_t); }

// A field is at least a word, so a list that is cut off already has too many.
std::vector<Field> numbersIn(const ValueTypes& types, TypeIndex index, const std::string& name) {
  std::vector<Field> fields = fieldsOf(types, index, name, UINT64_MAX, kMostWords + 1);
  std::erase_if(fields, [&](const Field& each) { return types[each.type].kind != TypeKind::Numbers; });
  return fields;
}

// GLSL declares every member of gl_PerVertex, and to read one that is unused may need a feature.
bool isNamedByCode(const Module& module, const Types& types, const Interface::Varying& output) {
  constexpr size_t kInitializer = 3;
  if (!output.builtIn && types.definitionOf(output.variable)[kInitializer]) return true;
  const size_t memberAt = output.arrayed ? 4 : 3;
  return std::ranges::any_of(module.functions, [&](const Instruction& each) {
    switch (each.op) {
      case SpvOpAccessChain:
      case SpvOpInBoundsAccessChain:
        return each[2] == output.variable && (!output.member || each.operands.size() <= memberAt ||
                                              types.definitionOf(each[memberAt])[2] == *output.member);
      case SpvOpStore:
      case SpvOpCopyMemory: return each[0] == output.variable;
      case SpvOpCopyObject:
      case SpvOpFunctionCall:
      case SpvOpExtInst: return std::ranges::count(each.operands, output.variable) != 0;
      default: return false;
    }
  });
}

void addColumns(OutputLayout& layout, TypeIndex index, const std::string& name, OutputLayout::Column next) {
  for (const Field& field : numbersIn(layout.types, index, name)) {
    const ValueType& type = layout.types[field.type];
    for (uint32_t i = 0; i < type.columns; ++i) {
      next.name = type.columns == 1 ? field.path : text("{}[{}]", field.path, i);
      next.scalar = logged(type.scalar);
      next.components = type.rows;
      layout.columns.push_back(next);
      next.offset += wordsIn(type);
      if (next.location) *next.location += (wordsIn(type) + 3) / 4;
    }
  }
}

std::string nameOf(const Interface::Varying& output) {
  if (!output.name.empty()) return output.name;
  if (!output.builtIn)
    return text("location {}{}", output.location.value_or(0), output.component ? text(".{}", output.component) : "");
  switch (*output.builtIn) {
    case SpvBuiltInPosition: return "gl_Position";
    case SpvBuiltInPointSize: return "gl_PointSize";
    case SpvBuiltInClipDistance: return "gl_ClipDistance";
    case SpvBuiltInCullDistance: return "gl_CullDistance";
    case SpvBuiltInPrimitiveId: return "gl_PrimitiveID";
    case SpvBuiltInLayer: return "gl_Layer";
    case SpvBuiltInViewportIndex: return "gl_ViewportIndex";
    case SpvBuiltInCullPrimitiveEXT: return "gl_CullPrimitiveEXT";
    default: return text("built-in {}", uint32_t(*output.builtIn));
  }
}

}  // namespace

uint32_t OutputLayout::wordsOf(TypeIndex type) const {
  uint32_t words = 0;
  for (const Field& field : numbersIn(types, type, {})) words += types[field.type].columns * wordsIn(types[field.type]);
  return words;
}

OutputLayout::OutputLayout(const Module& module, const Interface& interface) : types(interface.types) {
  const Types declared(module);
  std::vector<Interface::Varying> all = interface.outputs;
  std::ranges::stable_partition(all, [](const Interface::Varying& each) { return each.builtIn == SpvBuiltInPosition; });
  std::set<uint32_t> taken;
  for (const Interface::Varying& each : all) {
    if (vertexWords + primitiveWords + wordsOf(each.type) > kMostWords)
      fail(ErrorCode::BadTrace, "the shader's output {} is too large", nameOf(each));
    if (each.location)
      for (uint32_t i = locationsOf(types, each.type); i-- > 0;) taken.insert(*each.location + i);
    // Only stream 0 is logged, and another's outputs are undefined at its vertices.
    if (declared.decoration(each.variable, SpvDecorationStream).value_or(0) != 0) continue;
    if (!isNamedByCode(module, declared, each)) {
      if (!each.builtIn) unwritten.push_back(nameOf(each));
      continue;
    }
    const bool isIndices = each.builtIn == SpvBuiltInPrimitivePointIndicesEXT ||
                           each.builtIn == SpvBuiltInPrimitiveLineIndicesEXT ||
                           each.builtIn == SpvBuiltInPrimitiveTriangleIndicesEXT;
    const bool perPrimitive = each.perPrimitive || isIndices;
    uint32_t& words = perPrimitive ? primitiveWords : vertexWords;
    outputs.push_back({each, words, perPrimitive});
    const Column first{
        .location = each.location, .builtIn = each.builtIn, .offset = words, .perPrimitive = perPrimitive};
    if (isIndices) {
      indices = words;
    } else {
      addColumns(*this, each.type, nameOf(each), first);
    }
    words += wordsOf(each.type);
  }
  while (taken.contains(freeLocation)) ++freeLocation;
}

}  // namespace vkscope::spirv
