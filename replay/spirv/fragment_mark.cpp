#include "replay/spirv/fragment_mark.h"

#include <algorithm>
#include <bit>
#include <set>

#include "replay/spirv/types.h"

namespace vkscope::spirv {
namespace {

bool isFragmentEntry(const Instruction& each) {
  return each.op == SpvOpEntryPoint && each[0] == SpvExecutionModelFragment;
}

}  // namespace

uint32_t firstFreeOutput(const Module& module) {
  const Types types(module);
  uint32_t free = 0;
  for (const Instruction& entry : module.declarations) {
    if (!isFragmentEntry(entry)) continue;
    for (size_t i = 3 + (stringAt(entry, 2).size() / sizeof(uint32_t)); i < entry.operands.size(); ++i) {
      const Instruction& pointer = types.typeOf(entry[i]);
      const std::optional<uint32_t> location = types.decoration(entry[i], SpvDecorationLocation);
      if (pointer[1] != SpvStorageClassOutput || !location) continue;
      const Instruction& type = types.definitionOf(pointer[2]);
      free = std::max(free, *location + (type.op == SpvOpTypeArray ? types.definitionOf(type[2])[2] : 1));
    }
  }
  return free;
}

void markFragments(Module& module, uint32_t location) {
  if (std::ranges::none_of(module.declarations, isFragmentEntry)) return;
  const uint32_t real = module.type(SpvOpTypeFloat, {32});
  const uint32_t vector = module.type(SpvOpTypeVector, {real, 4});
  const uint32_t pointer = module.type(SpvOpTypePointer, {SpvStorageClassOutput, vector});
  const uint32_t one = module.newId();
  const uint32_t ones = module.newId();
  const uint32_t mark = module.newId();
  module.declarations.push_back({SpvOpConstant, {real, one, std::bit_cast<uint32_t>(1.0F)}});
  module.declarations.push_back({SpvOpConstantComposite, {vector, ones, one, one, one, one}});
  module.declarations.push_back({SpvOpVariable, {pointer, mark, SpvStorageClassOutput}});
  module.annotate({SpvOpDecorate, {mark, SpvDecorationLocation, location}});

  std::set<uint32_t> entries;
  for (Instruction& each : module.declarations) {
    if (!isFragmentEntry(each)) continue;
    each.operands.push_back(mark);
    entries.insert(each[1]);
  }
  std::vector<Instruction> code;
  bool inEntry = false;
  for (Instruction& each : module.functions) {
    if (each.op == SpvOpFunction) inEntry = entries.contains(each.result());
    if (each.op == SpvOpReturn && inEntry) code.push_back({SpvOpStore, {mark, ones}});
    code.push_back(std::move(each));
  }
  module.functions = std::move(code);
}

}  // namespace vkscope::spirv
