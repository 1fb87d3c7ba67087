#include "replay/spirv/output_layout.h"

#include <algorithm>
#include <set>

#include "replay/base/error.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {
namespace {

using Kind = ValueType::Kind;

// Far more than any device has, so only a damaged module comes to it.
constexpr uint64_t kMostBytes = 1U << 16U;

Scalar logged(Scalar scalar) {
  if (sizeOf(scalar) == sizeof(uint64_t)) return scalar;
  if (isFloat(scalar)) return Scalar::Float32;
  return scalar == Scalar::Int8 || scalar == Scalar::Int16 || scalar == Scalar::Int32 ? Scalar::Int32 : Scalar::Uint32;
}

uint32_t wordsIn(const ValueType& numbers) { return numbers.rows * sizeOf(logged(numbers.scalar)) / sizeof(uint32_t); }

uint32_t sumOverVectors(const ValueTypes& types, TypeIndex index, uint32_t (*ofVector)(const ValueType&)) {
  const ValueType& type = types[index];
  if (type.kind == Kind::Numbers) return type.columns * ofVector(type);
  if (type.kind == Kind::Array)
    return uint32_t(type.length.value_or(0)) * sumOverVectors(types, type.element, ofVector);
  uint32_t sum = 0;
  for (const ValueType::Member& member : type.members) sum += sumOverVectors(types, member.type, ofVector);
  return sum;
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

// Moves the column's offset and location past the value.
void addColumns(OutputLayout& layout, TypeIndex index, const std::string& name, OutputLayout::Column& next) {
  const ValueType& type = layout.types[index];
  for (uint32_t i = 0; type.kind == Kind::Numbers && i < type.columns; ++i) {
    next.name = type.columns == 1 ? name : text("{}[{}]", name, i);
    next.scalar = logged(type.scalar);
    next.components = type.rows;
    layout.columns.push_back(next);
    next.offset += wordsIn(type);
    if (next.location) *next.location += (wordsIn(type) + 3) / 4;
  }
  for (uint64_t i = 0; type.kind == Kind::Array && i < type.length.value_or(0); ++i)
    addColumns(layout, type.element, text("{}[{}]", name, i), next);
  for (const ValueType::Member& member : type.members)
    addColumns(layout, member.type, text("{}.{}", name, member.name), next);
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

uint32_t locationsOf(const ValueTypes& types, TypeIndex type) {
  return sumOverVectors(types, type, [](const ValueType& vector) { return (wordsIn(vector) + 3) / 4; });
}

uint32_t OutputLayout::wordsOf(TypeIndex type) const { return sumOverVectors(types, type, wordsIn); }

OutputLayout::OutputLayout(const Module& module, const Interface& interface) : types(interface.types) {
  const Types declared(module);
  std::vector<Interface::Varying> all = interface.outputs;
  std::ranges::stable_partition(all, [](const Interface::Varying& each) { return each.builtIn == SpvBuiltInPosition; });
  std::set<uint32_t> taken;
  for (const Interface::Varying& each : all) {
    const ValueType& type = types[each.type];
    if (type.size > kMostBytes || type.length > kMostBytes)
      fail(ErrorCode::BadTrace, "the shader's output {} is too large", nameOf(each));
    for (uint32_t i = 0; each.location && i < locationsOf(types, each.type); ++i) taken.insert(*each.location + i);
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
    Column next{.location = each.location, .builtIn = each.builtIn, .offset = words, .perPrimitive = perPrimitive};
    if (isIndices) {
      indices = words;
    } else {
      addColumns(*this, each.type, nameOf(each), next);
    }
    words += wordsOf(each.type);
  }
  while (taken.contains(freeLocation)) ++freeLocation;
}

}  // namespace vkscope::spirv
