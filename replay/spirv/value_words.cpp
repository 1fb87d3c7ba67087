#include "replay/spirv/value_words.h"

namespace vkscope::spirv {

uint32_t ValueWords::asWord(uint32_t value, uint32_t type) {
  return type == out_.word ? value : out_.value(SpvOpBitcast, out_.word, {value});
}

// A shader that may only load and store narrow numbers cannot take a vector of them apart, so it is widened whole.
void ValueWords::flattenNarrow(uint32_t value, const Instruction& scalar, uint32_t count, Words& words) {
  const bool isFloat = scalar.op == SpvOpTypeFloat;
  const uint32_t wide = isFloat ? out_.module.type(SpvOpTypeFloat, {32}) : out_.word;
  const SpvOp convert = isFloat ? SpvOpFConvert : scalar[2] ? SpvOpSConvert : SpvOpUConvert;
  const uint32_t widened =
      out_.value(convert, count > 1 ? out_.module.type(SpvOpTypeVector, {wide, count}) : wide, {value});
  for (uint32_t i = 0; i < count; ++i)
    words.push_back(asWord(count > 1 ? out_.value(SpvOpCompositeExtract, wide, {widened, i}) : widened, wide));
}

void ValueWords::flatten(uint32_t value, const Instruction& type, const ValueType& shape, Words& words) {
  const bool isVector = type.op == SpvOpTypeVector;
  const Instruction& scalar = isVector ? types_.definitionOf(type[1]) : type;
  const bool isNumber = scalar.op == SpvOpTypeInt || scalar.op == SpvOpTypeFloat;
  if (isNumber && scalar[1] < 32) return flattenNarrow(value, scalar, isVector ? type[2] : 1, words);
  if (type.op == SpvOpTypeBool)
    return words.push_back(
        out_.value(SpvOpSelect, out_.word, {value, out_.module.constant(1), out_.module.constant(0)}));
  if (isNumber && !isVector && type[1] == 32) return words.push_back(asWord(value, type[0]));
  if ((isNumber && !isVector) || type.op == SpvOpTypePointer) {
    out_.module.requireAddresses();
    const Emitter::Address halves = out_.unpack(out_.value(SpvOpBitcast, out_.pair, {value}));
    words.push_back(halves.low);
    return words.push_back(halves.high);
  }
  const bool isStructure = type.op == SpvOpTypeStruct;
  const bool isArray = type.op == SpvOpTypeArray;
  const uint64_t count = isStructure ? shape.members.size() : isArray ? shape.length.value_or(0) : type[2];
  for (uint32_t i = 0; i < count; ++i) {
    const Instruction& part = types_.definitionOf(type[isStructure ? size_t{i} + 1 : 1]);
    const ValueType& inner = isStructure ? shapes_[shape.members[i].type] : isArray ? shapes_[shape.element] : shape;
    flatten(out_.value(SpvOpCompositeExtract, part[0], {value, i}), part, inner, words);
  }
}

}  // namespace vkscope::spirv
