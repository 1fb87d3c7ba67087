#include "replay/spirv/types.h"

#include <algorithm>

#include "replay/spirv/numbers.h"
#include "replay/spirv/pointers.h"

namespace vkscope::spirv {

Types::Types(const Module& module) {
  for (const auto* section : {&module.declarations, &module.functions}) {
    for (const Instruction& each : *section) {
      if (const uint32_t id = each.result()) definitions_.emplace(id, &each);
      if (each.op == SpvOpDecorate) decorations_[{each[0], kWhole, each[1]}] = each[2];
      if (each.op == SpvOpMemberDecorate) decorations_[{each[0], each[1], each[2]}] = each[3];
    }
  }
}

const Instruction& Types::definitionOf(uint32_t id) const {
  static const Instruction kNothing;
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? kNothing : *found->second;
}

std::optional<uint32_t> Types::decoration(uint32_t id, SpvDecoration which, uint32_t member) const {
  const auto found = decorations_.find({id, member, which});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint64_t> Types::spanOf(uint32_t pointer) const {
  const Instruction& type = typeOf(pointer);
  Spans known;
  return type.op == SpvOpTypePointer ? spanOf(definitionOf(type[2]), memberAround(pointer, 0), 0, known) : std::nullopt;
}

Types::Member Types::memberAround(uint32_t pointer, uint32_t depth) const {
  const Instruction& chain = definitionOf(pointer);
  if (depth > kDeepest || !derivesPointer(chain.op)) return {};
  Member member = memberAround(chain[2], depth + 1);
  const Instruction* type = &definitionOf(typeOf(chain[2])[2]);
  for (size_t i = stepsPointer(chain.op) ? 4 : 3; i < chain.operands.size(); ++i) {
    const bool isStructure = type->op == SpvOpTypeStruct;
    if (isStructure) member = {type->result(), definitionOf(chain[i])[2]};
    type = &definitionOf((*type)[isStructure ? size_t{member.index} + 1 : 1]);
  }
  return member;
}

std::optional<uint64_t> Types::spanOf(const Instruction& type, Member member, uint32_t depth, Spans& known) const {
  using Span = std::optional<uint64_t>;
  if (depth > kDeepest) return std::nullopt;
  const auto inner = [&](const Instruction& of) { return spanOf(definitionOf(of[1]), member, depth + 1, known); };
  const auto repeated = [](uint64_t count, Span stride, Span each) {
    return stride && each ? Span(((count - 1) * *stride) + *each) : std::nullopt;
  };
  const Span matrixStride = decoration(member.structure, SpvDecorationMatrixStride, member.index);
  const bool rowMajor = matrixStride && decoration(member.structure, SpvDecorationRowMajor, member.index);
  switch (type.op) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return type[1] / 8;
    case SpvOpTypePointer: return sizeof(uint64_t);
    case SpvOpTypeVector: {
      const Span each = inner(type);
      return repeated(type[2], rowMajor ? matrixStride : each, each);
    }
    case SpvOpTypeMatrix: {
      const Instruction& column = definitionOf(type[1]);
      const SpvOp number = definitionOf(column[1]).op;
      if (column.op != SpvOpTypeVector || (number != SpvOpTypeFloat && number != SpvOpTypeInt)) return std::nullopt;
      return repeated(type[2], rowMajor ? inner(column) : matrixStride, inner(type));
    }
    case SpvOpTypeArray: {
      const Instruction& length = definitionOf(type[2]);
      if (length.op != SpvOpConstant) return std::nullopt;
      return repeated(length[2], decoration(type[0], SpvDecorationArrayStride), inner(type));
    }
    case SpvOpTypeStruct: {
      if (const auto [found, isNew] = known.try_emplace(type[0]); !isNew) return found->second;
      uint64_t end = 0;
      for (uint32_t i = 0; i + 1 < type.operands.size(); ++i) {
        const Span offset = decoration(type[0], SpvDecorationOffset, i);
        const Span size = spanOf(definitionOf(type[i + 1]), {type[0], i}, depth + 1, known);
        if (!offset || !size) return std::nullopt;
        end = std::max(end, *offset + *size);
      }
      return known[type[0]] = end;
    }
    default: return std::nullopt;
  }
}

}  // namespace vkscope::spirv
