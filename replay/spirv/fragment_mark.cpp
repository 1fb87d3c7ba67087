#include "replay/spirv/fragment_mark.h"

#include <algorithm>
#include <bit>
#include <map>

#include "replay/spirv/types.h"

namespace vkscope::spirv {
namespace {

bool isFragmentEntry(const Instruction& each) {
  return each.op == SpvOpEntryPoint && each[0] == SpvExecutionModelFragment;
}

struct Output {
  uint32_t entry = 0;
  uint32_t variable = 0;
  uint32_t first = 0;  // Its locations.
  uint32_t end = 0;
  bool isArray = false;
  bool holdsMark = false;  // It is four floats, or an array of those.
};

std::vector<Output> outputsOf(const Module& module) {
  const Types types(module);
  std::vector<Output> outputs;
  for (const Instruction& entry : module.declarations) {
    if (!isFragmentEntry(entry)) continue;
    for (size_t i = 3 + (stringAt(entry, 2).size() / sizeof(uint32_t)); i < entry.operands.size(); ++i) {
      const Instruction& pointer = types.typeOf(entry[i]);
      const std::optional<uint32_t> location = types.decoration(entry[i], SpvDecorationLocation);
      if (pointer[1] != SpvStorageClassOutput || !location) continue;
      const Instruction& type = types.definitionOf(pointer[2]);
      const bool isArray = type.op == SpvOpTypeArray;
      const Instruction& element = isArray ? types.definitionOf(type[1]) : type;
      const bool holdsMark = element.op == SpvOpTypeVector && element[2] == 4 &&
                             types.definitionOf(element[1]).op == SpvOpTypeFloat &&
                             types.definitionOf(element[1])[1] == 32;
      // Drivers keep the second source of blending where the next location would be.
      const uint32_t first = *location + types.decoration(entry[i], SpvDecorationIndex).value_or(0);
      outputs.push_back(
          {entry[1], entry[i], first, first + (isArray ? types.definitionOf(type[2])[2] : 1), isArray, holdsMark});
    }
  }
  return outputs;
}

}  // namespace

std::optional<uint32_t> findMarkLocation(const Module& module, uint32_t attachments) {
  const std::vector<Output> outputs = outputsOf(module);
  uint32_t free = 0;
  for (const Output& each : outputs) free = std::max(free, each.end);
  if (free < attachments) return free;
  const auto isInTheWay = [&](const Output& each) { return each.end >= attachments && !each.holdsMark; };
  return std::ranges::any_of(outputs, isInTheWay) ? std::nullopt : std::optional(attachments - 1);
}

void markFragments(Module& module, uint32_t location) {
  if (std::ranges::none_of(module.declarations, isFragmentEntry)) return;
  std::map<uint32_t, Output> marks;  // By entry point.
  for (const Output& each : outputsOf(module))
    if (each.first <= location && location < each.end) marks[each.entry] = each;

  const uint32_t real = module.type(SpvOpTypeFloat, {32});
  const uint32_t vector = module.type(SpvOpTypeVector, {real, 4});
  const uint32_t pointer = module.type(SpvOpTypePointer, {SpvStorageClassOutput, vector});
  const uint32_t one = module.newId();
  const uint32_t ones = module.newId();
  module.declarations.push_back({SpvOpConstant, {real, one, std::bit_cast<uint32_t>(1.0F)}});
  module.declarations.push_back({SpvOpConstantComposite, {vector, ones, one, one, one, one}});

  uint32_t added = 0;
  for (Instruction& each : module.declarations) {
    if (!isFragmentEntry(each) || marks.contains(each[1])) continue;
    if (!added) added = module.newId();
    each.operands.push_back(added);
    marks[each[1]] = {.variable = added};
  }
  if (added) {
    module.declarations.push_back({SpvOpVariable, {pointer, added, SpvStorageClassOutput}});
    module.annotate({SpvOpDecorate, {added, SpvDecorationLocation, location}});
  }

  std::vector<Instruction> code;
  auto mark = marks.end();
  for (Instruction& each : module.functions) {
    if (each.op == SpvOpFunction) mark = marks.find(each.result());
    if (each.op == SpvOpReturn && mark != marks.end()) {
      const Output& output = mark->second;
      const uint32_t target = output.isArray ? module.newId() : output.variable;
      if (output.isArray)
        code.push_back(
            {SpvOpAccessChain, {pointer, target, output.variable, module.constant(location - output.first)}});
      code.push_back({SpvOpStore, {target, ones}});
    }
    code.push_back(std::move(each));
  }
  module.functions = std::move(code);
}

}  // namespace vkscope::spirv
