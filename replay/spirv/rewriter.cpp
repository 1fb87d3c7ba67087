#include "replay/spirv/rewriter.h"

namespace vkscope::spirv {

// Module::constant searches every declaration, and a probe may need one for each instruction.
uint32_t Rewriter::number(size_t value) {
  const auto [place, isNew] = numbers_.try_emplace(static_cast<uint32_t>(value));
  if (isNew) place->second = out_.module.constant(place->first);
  return place->second;
}

uint32_t Rewriter::addWord(uint32_t first) {
  const uint32_t initial = number(first);
  const uint32_t variable = out_.module.addVariable(out_.word, SpvStorageClassPrivate);
  out_.module.declarations.back().operands.push_back(initial);
  return variable;
}

uint32_t Rewriter::asWord(uint32_t value, uint32_t type) {
  if (type == out_.word) return value;
  const Instruction& declared = types_.definitionOf(type);
  return out_.value(declared.op == SpvOpTypeInt && declared[1] != 32 ? SpvOpUConvert : SpvOpBitcast, out_.word,
                    {value});
}

void Rewriter::callAt(size_t instruction, const Words& operands) {
  insertAt(instruction, [this, operands] { call(operands); });
}

void Rewriter::finish() {
  auto next = insertions_.begin();
  for (size_t i = 0; i < original_.functions.size(); ++i) {
    for (; next != insertions_.end() && next->first == i; ++next) next->second();
    out_.code.push_back(original_.functions[i]);
  }
  out_.module.functions = std::move(out_.code);
}

}  // namespace vkscope::spirv
