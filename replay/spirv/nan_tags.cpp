#include "replay/spirv/nan_tags.h"

#include <algorithm>

namespace vkscope::spirv {
namespace {

constexpr uint32_t kLongestArray = 64;
// A malformed module may have a loop.
constexpr uint32_t kDeepestTag = 32;

}  // namespace

// The module's own arrays and structures may have a layout, which a variable's may not.
uint32_t NanTags::declare(SpvOp op, const Words& operands) {
  const auto [place, isNew] = declared_.try_emplace({op, operands});
  if (isNew) {
    place->second = out_.module.newId();
    Words& added = out_.module.declarations.emplace_back(Instruction{op, operands}).operands;
    added.insert(added.begin(), place->second);
  }
  return place->second;
}

uint32_t NanTags::typeFor(uint32_t type) {
  if (const auto [place, isNew] = types_.try_emplace(type); !isNew) return place->second;
  const Instruction& own = definitionOf(type);
  uint32_t tags = 0;
  // A third operand names an encoding other than IEEE 754's.
  if (own.op == SpvOpTypeFloat && own.operands.size() == 2) tags = out_.word;
  if (own.op == SpvOpTypeVector && typeFor(own[1])) tags = out_.module.type(SpvOpTypeVector, {out_.word, own[2]});
  if (own.op == SpvOpTypeMatrix && typeFor(own[1]))
    tags = declare(SpvOpTypeArray, {typeFor(own[1]), writer_.number(own[2])});
  if (own.op == SpvOpTypeArray && typeFor(own[1])) tags = declare(SpvOpTypeArray, {typeFor(own[1]), own[2]});
  if (own.op == SpvOpTypeStruct) {
    Words members = partsOf(own);
    for (uint32_t& member : members) member = typeFor(member);
    if (std::ranges::any_of(members, std::identity())) {
      std::ranges::replace(members, 0U, out_.word);
      tags = declare(SpvOpTypeStruct, members);
    }
  }
  return types_[type] = tags;
}

Words NanTags::partsOf(const Instruction& type) const {
  if (type.op == SpvOpTypeStruct && !type.operands.empty()) return {type.operands.begin() + 1, type.operands.end()};
  const Instruction& length = definitionOf(type[2]);
  const uint32_t count = type.op != SpvOpTypeArray ? type[2] : length.op == SpvOpConstant ? length[2] : 0;
  Words parts(count <= kLongestArray ? count : 0, type[1]);
  return parts;
}

void NanTags::forEachNumber(uint32_t value, uint32_t type, const std::function<void(Bits)>& visit) {
  const Instruction& own = definitionOf(type);
  const bool isVector = own.op == SpvOpTypeVector;
  const auto visitWord = [&](uint32_t id) { visit({out_.value(SpvOpBitcast, out_.word, {id})}); };
  // A shader that may only load and store narrow numbers cannot take a vector of them apart, so it is widened whole.
  if (const Instruction& scalar = isVector ? definitionOf(own[1]) : own;
      scalar.op == SpvOpTypeFloat && scalar[1] < 32) {
    const uint32_t real = out_.module.type(SpvOpTypeFloat, {32});
    const uint32_t wide =
        out_.value(SpvOpFConvert, isVector ? out_.module.type(SpvOpTypeVector, {real, own[2]}) : real, {value});
    if (!isVector) return visitWord(wide);
    for (uint32_t i = 0; i < own[2]; ++i) visitWord(out_.value(SpvOpCompositeExtract, real, {wide, i}));
    return;
  }
  if (type == out_.word) return visit({value});
  if (own.op == SpvOpTypeFloat || own.op == SpvOpTypeInt) {
    if (own[1] != 64) return visitWord(value);
    const auto [low, high] = out_.unpack(out_.value(SpvOpBitcast, out_.pair, {value}));
    return visit({high, low});
  }
  for (uint32_t i = 0; const uint32_t part : partsOf(own)) {
    if (isVector || typeFor(part)) forEachNumber(out_.value(SpvOpCompositeExtract, part, {value, i}), part, visit);
    ++i;
  }
}

// By its bits, since a compiler may take it that no float is a NaN.
Words NanTags::nansIn(uint32_t value, uint32_t type) {
  Words found;
  forEachNumber(value, type, [&](Bits bits) {
    uint32_t magnitude = writer_.compute(SpvOpBitwiseAnd, bits.upper, writer_.number(INT32_MAX));
    if (bits.lower) {
      const uint32_t isZero = writer_.test(SpvOpIEqual, bits.lower, writer_.number(0));
      magnitude = writer_.choose(isZero, magnitude, writer_.compute(SpvOpBitwiseOr, magnitude, writer_.number(1)));
    }
    found.push_back(writer_.test(infinities_ ? SpvOpUGreaterThanEqual : SpvOpUGreaterThan, magnitude,
                                 writer_.number(bits.lower ? 0x7ff00000 : 0x7f800000)));
  });
  return found;
}

Words NanTags::wordsOf(uint32_t value, uint32_t type) {
  Words words;
  forEachNumber(value, type, [&](Bits bits) {
    if (bits.lower) words.push_back(bits.lower);
    words.push_back(bits.upper);
  });
  return words;
}

Words NanTags::leavesOf(uint32_t tags, uint32_t type) {
  const Instruction& own = definitionOf(type);
  if (own.op == SpvOpTypeFloat) return {tags};
  Words leaves;
  for (uint32_t i = 0; const uint32_t part : partsOf(own)) {
    if (typeFor(part))
      for (const uint32_t leaf : leavesOf(out_.value(SpvOpCompositeExtract, typeFor(part), {tags, i}), part))
        leaves.push_back(leaf);
    ++i;
  }
  return leaves;
}

uint32_t NanTags::assemble(uint32_t type, std::span<const uint32_t>& leaves) {
  const Instruction& own = definitionOf(type);
  if (own.op == SpvOpTypeFloat) {
    const uint32_t leaf = leaves.front();
    leaves = leaves.subspan(1);
    return leaf;
  }
  Words parts = partsOf(own);
  if (parts.empty()) return writer_.zeroOf(typeFor(type));
  for (uint32_t& part : parts) part = typeFor(part) ? assemble(part, leaves) : writer_.number(0);
  return out_.value(SpvOpCompositeConstruct, typeFor(type), parts);
}

bool NanTags::isNanConstant(uint32_t id, uint32_t depth) const {
  const Instruction& constant = definitionOf(id);
  if (constant.op == SpvOpConstantComposite && depth < kDeepestTag)
    for (size_t i = 2; i < constant.operands.size(); ++i)
      if (isNanConstant(constant[i], depth + 1)) return true;
  const Instruction& type = definitionOf(constant[0]);
  if (constant.op != SpvOpConstant || type.op != SpvOpTypeFloat) return false;
  const auto exceeds = [&](uint64_t magnitude, uint64_t infinity) {
    return magnitude + (infinities_ ? 1 : 0) > infinity;
  };
  if (type[1] == 64) return exceeds((uint64_t{constant[3] & INT32_MAX} << 32) | constant[2], uint64_t{0x7ff} << 52);
  return type[1] == 32 ? exceeds(constant[2] & INT32_MAX, 0x7f800000) : exceeds(constant[2] & INT16_MAX, 0x7c00);
}

}  // namespace vkscope::spirv
