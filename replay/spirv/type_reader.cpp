#include "replay/spirv/type_reader.h"

#include <algorithm>
#include <array>
#include <bit>

#include "replay/base/text.h"
#include "replay/spirv/numbers.h"

namespace vkscope::spirv {
namespace {

constexpr uint32_t kWidestVector = 16;
constexpr uint32_t kWidestMatrix = 4;
constexpr size_t kLongestName = 256;
// Newer than some headers.
constexpr uint32_t kBFloat16Encoding = 0;

std::string imageName(const Instruction& image, std::optional<Scalar> sampled, bool combined) {
  constexpr std::array<std::string_view, 6> kShapes{"1D", "2D", "3D", "Cube", "2DRect", "Buffer"};
  const bool isSigned = sampled == Scalar::Int32 || sampled == Scalar::Int64;
  const std::string_view prefix = !sampled || isFloat(*sampled) ? "" : isSigned ? "i" : "u";
  const std::string_view samples = image[5] ? "MS" : "";
  if (image[2] >= kShapes.size()) return text("{}subpassInput{}", prefix, samples);
  const std::string_view kind = combined ? "sampler" : image[6] == 2 ? "image" : "texture";
  return text("{}{}{}{}{}{}", prefix, kind, kShapes[image[2]], samples, image[4] ? "Array" : "",
              combined && image[3] == 1 ? "Shadow" : "");
}

}  // namespace

TypeReader::TypeReader(const Module& module, const Types& types, const Specialisation& specialisation,
                       ValueTypes& table)
    : types_(types), table_(table) {
  for (const Instruction& each : module.declarations) {
    if (each.op == SpvOpName) names_[{each[0], kWhole}] = stringAt(each, 1);
    if (each.op == SpvOpMemberName) names_[{each[0], each[1]}] = stringAt(each, 2);
    const std::optional<Scalar> scalar = scalarOf(each.resultType());
    if (const std::optional<uint64_t> bits = scalar ? evaluate(each, specialisation) : std::nullopt)
      constants_.emplace(each.result(), *bits & (UINT64_MAX >> (64 - (8 * sizeOf(*scalar)))));
  }
}

std::string TypeReader::nameOf(uint32_t id, uint32_t member) const {
  const auto found = names_.find({id, member});
  return found == names_.end() ? std::string() : std::string(found->second.substr(0, kLongestName));
}

std::optional<uint64_t> TypeReader::bitsOf(uint32_t constant) const {
  const auto found = constants_.find(constant);
  return found == constants_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Scalar> TypeReader::scalarOf(uint32_t type) const {
  const Instruction& of = types_.definitionOf(type);
  if (of.op == SpvOpTypeBool) return Scalar::Bool;
  if (!std::has_single_bit(of[1]) || of[1] < 8 || of[1] > 64) return std::nullopt;
  if (of.op == SpvOpTypeInt) return Scalar(int(Scalar::Int8) + (2 * std::countr_zero(of[1] / 8)) + (of[2] ? 0 : 1));
  if (of.op != SpvOpTypeFloat) return std::nullopt;
  if (of[1] == 8) return Scalar::Uint8;
  if (of[1] == 16) return of.operands.size() > 2 && of[2] == kBFloat16Encoding ? Scalar::BFloat16 : Scalar::Float16;
  return of[1] == 32 ? Scalar::Float32 : Scalar::Float64;
}

std::optional<uint64_t> TypeReader::evaluate(const Instruction& constant, const Specialisation& specialisation) const {
  const std::optional<uint32_t> id = types_.decoration(constant.result(), SpvDecorationSpecId);
  if (const auto given = id ? specialisation.find(*id) : specialisation.end(); given != specialisation.end())
    return given->second;
  switch (constant.op) {
    case SpvOpConstant:
    case SpvOpSpecConstant: return constant[2] | (uint64_t{constant[3]} << 32);
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue: return 1;
    case SpvOpConstantNull:
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse: return 0;
    case SpvOpSpecConstantOp: return operate(constant);
    default: return std::nullopt;
  }
}

int64_t TypeReader::signedValue(uint32_t constant) const {
  const uint32_t spare =
      64 - (8 * sizeOf(scalarOf(types_.definitionOf(constant).resultType()).value_or(Scalar::Int64)));
  return static_cast<int64_t>(bitsOf(constant).value_or(0) << spare) >> spare;
}

std::optional<uint64_t> TypeReader::operate(const Instruction& operation) const {
  const uint32_t op = operation[2];
  if (op == SpvOpCompositeExtract) {
    const Instruction* part = &types_.definitionOf(operation[3]);
    for (size_t i = 4; i < operation.operands.size(); ++i) {
      if (part->op != SpvOpConstantComposite && part->op != SpvOpSpecConstantComposite) return std::nullopt;
      part = &types_.definitionOf((*part)[size_t{operation[i]} + 2]);
    }
    return bitsOf(part->result());
  }
  for (size_t i = 3; i < operation.operands.size(); ++i)
    if (!bitsOf(operation[i])) return std::nullopt;
  const uint64_t a = bitsOf(operation[3]).value_or(0);
  const uint64_t b = bitsOf(operation[4]).value_or(0);
  const int64_t x = signedValue(operation[3]);
  const int64_t y = signedValue(operation[4]);
  if (op >= SpvOpUDiv && op <= SpvOpSMod && (b == 0 || (x == INT64_MIN && y == -1))) return std::nullopt;
  switch (op) {
    case SpvOpUConvert: return a;
    case SpvOpSConvert: return x;
    case SpvOpSNegate: return 0 - a;
    case SpvOpNot: return ~a;
    case SpvOpIAdd: return a + b;
    case SpvOpISub: return a - b;
    case SpvOpIMul: return a * b;
    case SpvOpUDiv: return a / b;
    case SpvOpSDiv: return x / y;
    case SpvOpUMod: return a % b;
    case SpvOpSRem: return x % y;
    case SpvOpSMod: return (x % y) + (x % y != 0 && (x < 0) != (y < 0) ? y : 0);
    case SpvOpShiftLeftLogical: return a << (b % 64);
    case SpvOpShiftRightLogical: return a >> (b % 64);
    case SpvOpShiftRightArithmetic: return x >> (b % 64);
    case SpvOpBitwiseOr: return a | b;
    case SpvOpBitwiseAnd: return a & b;
    case SpvOpBitwiseXor: return a ^ b;
    case SpvOpLogicalOr: return a || b;
    case SpvOpLogicalAnd: return a && b;
    case SpvOpLogicalNot: return !a;
    case SpvOpLogicalEqual: return !a == !b;
    case SpvOpLogicalNotEqual: return !a != !b;
    case SpvOpSelect: return a ? b : bitsOf(operation[5]);
    case SpvOpIEqual: return a == b;
    case SpvOpINotEqual: return a != b;
    case SpvOpULessThan: return a < b;
    case SpvOpULessThanEqual: return a <= b;
    case SpvOpUGreaterThan: return a > b;
    case SpvOpUGreaterThanEqual: return a >= b;
    case SpvOpSLessThan: return x < y;
    case SpvOpSLessThanEqual: return x <= y;
    case SpvOpSGreaterThan: return x > y;
    case SpvOpSGreaterThanEqual: return x >= y;
    default: return std::nullopt;
  }
}

TypeIndex TypeReader::read(uint32_t type) {
  const TypeIndex whole = read(type, {}, 0);
  // A target may hold the pointer that leads to it, so it is read afterwards.
  while (!pointers_.empty()) {
    const auto [pointer, id] = pointers_.back();
    pointers_.pop_back();
    const TypeIndex target = read(id, {}, 0);
    const bool chained = table_[target].kind == ValueType::Kind::Pointer;
    table_[pointer] = pointerType(chained ? "void*" : table_[target].name.substr(0, 200), target);
  }
  return whole;
}

TypeIndex TypeReader::read(uint32_t id, MatrixLayout layout, uint32_t depth) {
  if (const auto found = known_.find({id, layout}); found != known_.end()) return found->second;
  const Instruction& definition = types_.definitionOf(id);
  ValueType type = depth < kDeepest ? describe(definition, layout, depth + 1) : ValueType{.name = "unknown"};
  heights_.resize(table_.size());
  uint32_t height = type.kind == ValueType::Kind::Array ? heights_[type.element] + 1 : 0;
  for (const ValueType::Member& each : type.members) height = std::max(height, heights_[each.type] + 1);
  const auto index = static_cast<TypeIndex>(table_.size());
  if (type.kind == ValueType::Kind::Pointer) pointers_.emplace_back(index, definition[2]);
  heights_.push_back(height > kDeepest ? 0 : height);
  table_.push_back(height > kDeepest ? ValueType{.name = "unknown"} : std::move(type));
  return known_[{id, layout}] = index;
}

ValueType TypeReader::describe(const Instruction& type, MatrixLayout layout, uint32_t depth) {
  if (const std::optional<Scalar> scalar = scalarOf(type.result())) return numbersType(*scalar);
  const Instruction& inner = types_.definitionOf(type[1]);
  const auto fits = [](uint32_t count, uint32_t most) { return count > 0 && count <= most; };
  switch (type.op) {
    case SpvOpTypeVector:
      if (const auto scalar = scalarOf(type[1]); scalar && fits(type[2], kWidestVector))
        return numbersType(*scalar, type[2]);
      break;
    case SpvOpTypeMatrix:
      if (const auto scalar = scalarOf(inner[1]);
          scalar && fits(type[2], kWidestMatrix) && fits(inner[2], kWidestMatrix))
        return layout.rowMajor ? numbersType(*scalar, inner[2], type[2], layout.stride, sizeOf(*scalar))
                               : numbersType(*scalar, inner[2], type[2], 0, layout.stride);
      break;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: {
      const TypeIndex element = read(type[1], layout, depth);
      const std::optional<uint32_t> stride = types_.decoration(type[0], SpvDecorationArrayStride);
      return arrayType(table_, element, bitsOf(type[2]), stride ? *stride : table_[element].size);
    }
    case SpvOpTypeStruct: return describeStructure(type, depth);
    case SpvOpTypePointer:
      if (type[1] == SpvStorageClassPhysicalStorageBuffer) return pointerType("void", 0);
      break;
    case SpvOpTypeImage: return {.name = imageName(type, scalarOf(type[1]), false)};
    case SpvOpTypeSampledImage: return {.name = imageName(inner, scalarOf(inner[1]), true)};
    case SpvOpTypeSampler: return {.name = "sampler"};
    case SpvOpTypeAccelerationStructureKHR: return {.name = "accelerationStructureEXT"};
    default: break;
  }
  return {.name = "unknown"};
}

ValueType TypeReader::describeStructure(const Instruction& type, uint32_t depth) {
  std::vector<ValueType::Member> members;
  uint64_t end = 0;
  for (uint32_t i = 0; i + 1 < type.operands.size(); ++i) {
    const auto decoration = [&](SpvDecoration which) { return types_.decoration(type[0], which, i); };
    const uint32_t stride = decoration(SpvDecorationMatrixStride).value_or(0);
    const TypeIndex member = read(type[i + 1], {stride, stride && decoration(SpvDecorationRowMajor)}, depth);
    const std::string name = nameOf(type[0], i);
    const std::optional<uint32_t> offset = decoration(SpvDecorationOffset);
    members.push_back({name.empty() ? text("_{}", i) : name, member, offset ? *offset : end});
    end = std::min(members.back().offset + table_[member].size, kLargestType);
  }
  const std::string name = nameOf(type[0]);
  return structureType(table_, name.empty() ? "struct" : name, std::move(members));
}

}  // namespace vkscope::spirv
