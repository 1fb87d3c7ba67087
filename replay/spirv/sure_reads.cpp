#include "replay/spirv/sure_reads.h"

#include <algorithm>

#include "replay/spirv/types.h"

namespace vkscope::spirv {
namespace {

bool mayLeaveBefore(const ControlFlow& flow, size_t header, size_t merge) {
  std::set<size_t> seen{header, merge};
  for (std::vector open{header}; !open.empty();) {
    const ControlFlow::Block& block = flow.blocks[open.back()];
    open.pop_back();
    if (block.mayLeave) return true;
    for (const size_t next : block.successors)
      if (seen.insert(next).second) open.push_back(next);
  }
  return false;
}

std::set<size_t> blocksThatAlwaysRun(const ControlFlow& flow, size_t entryFunction) {
  std::set<size_t> always;
  for (std::vector open{flow.functions[entryFunction].firstBlock}; !open.empty();) {
    const size_t index = open.back();
    open.pop_back();
    if (!always.insert(index).second) continue;
    const ControlFlow::Block& block = flow.blocks[index];
    for (const size_t callee : block.callees) open.push_back(flow.functions[callee].firstBlock);
    if (block.merge) {
      if (!mayLeaveBefore(flow, index, *block.merge)) open.push_back(*block.merge);
    } else if (block.successors.size() == 1 && !block.mayLeave) {
      open.push_back(block.successors[0]);
    }
  }
  return always;
}

bool readsContents(const Instruction& instruction, const Types& types) {
  if (instruction.op >= SpvOpImageSampleImplicitLod && instruction.op <= SpvOpImageRead) return true;
  if (instruction.op != SpvOpLoad) return false;
  const uint32_t storage = types.typeOf(instruction[2])[1];
  return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer;
}

// The variable that a pointer or an image comes from.
uint32_t originOf(uint32_t id, const Types& types) {
  constexpr size_t kLongestChain = 64;
  for (size_t step = 0; step < kLongestChain; ++step) {
    const Instruction& each = types.definitionOf(id);
    if (each.op != SpvOpLoad && each.op != SpvOpSampledImage && each.op != SpvOpImage && each.op != SpvOpCopyObject &&
        each.op != SpvOpAccessChain && each.op != SpvOpInBoundsAccessChain)
      break;
    id = each[2];
  }
  return id;
}

}  // namespace

std::set<std::pair<uint32_t, uint32_t>> surelyRead(const Module& module, const ControlFlow& flow,
                                                   size_t entryFunction) {
  const Types types(module);
  std::set<std::pair<uint32_t, uint32_t>> read;
  for (const size_t index : blocksThatAlwaysRun(flow, entryFunction)) {
    for (size_t place = flow.blocks[index].first; place < flow.blocks[index].end; ++place) {
      const Instruction& each = module.functions[place];
      if (!readsContents(each, types)) continue;
      const uint32_t variable = originOf(each[2], types);
      const std::optional<uint32_t> set = types.decoration(variable, SpvDecorationDescriptorSet);
      const std::optional<uint32_t> binding = types.decoration(variable, SpvDecorationBinding);
      if (set && binding) read.emplace(*set, *binding);
    }
  }
  return read;
}

}  // namespace vkscope::spirv
