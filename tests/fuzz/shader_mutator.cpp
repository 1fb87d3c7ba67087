#include "replay/spirv/module.h"
#include "tests/fuzz/mutators.h"

namespace vkscope::fuzz {
namespace {

void changeInstruction(spirv::Instruction& changed, const spirv::Instruction& other, Dice& dice) {
  spirv::Words& operands = changed.operands;
  const uint64_t choice = operands.empty() ? dice.below(3) : dice.below(12);
  if (choice == 0) {
    // Those of the core, and of the busiest ranges of extensions.
    changed.op = SpvOp(dice.below(410) + (dice.oneIn(4) ? 4400 + (dice.below(5) * 400) : 0));
  } else if (choice == 1) {
    changed.op = other.op;
  } else if (choice == 2) {
    operands.resize(dice.below(operands.size() + 4), other.result());
  } else if (choice == 3) {
    const size_t size = operands.size() * sizeof(uint32_t);
    LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(operands.data()), size, size);
  } else if (choice == 4) {
    dice.among(operands) = changed.result();
  } else if (choice < 8) {
    dice.among(operands) = other.result();
  } else {
    uint32_t& operand = dice.among(operands);
    operand = static_cast<uint32_t>(dice.number(operand));
  }
}

}  // namespace

Bytes mutateShader(ByteSpan input, size_t most, Dice& dice) {
  spirv::Words code(input.size() / sizeof(uint32_t));
  std::copy_n(input.begin(), code.size() * sizeof(uint32_t), reinterpret_cast<uint8_t*>(code.data()));
  std::optional<spirv::Module> module = spirv::Module::parse(code);
  if (!module || dice.oneIn(16)) {
    Bytes bytes(input.begin(), input.end());
    bytes.resize(std::max(most, input.size()));
    bytes.resize(LLVMFuzzerMutate(bytes.data(), input.size(), most));
    return bytes;
  }

  std::vector<spirv::Instruction>& all = module->declarations;
  all.insert(all.end(), module->functions.begin(), module->functions.end());
  module->functions.clear();
  for (uint64_t left = 1 + dice.below(4); left > 0 && !all.empty(); --left) {
    const size_t place = dice.below(all.size());
    // A neighbour is often of the same kind.
    const spirv::Instruction other = dice.oneIn(2) ? dice.among(all) : all[(place + dice.below(6)) % all.size()];
    if (dice.oneIn(5)) {
      dice.rearrange(all);
    } else {
      changeInstruction(all[place], other, dice);
    }
  }
  for (code = module->words(); code.size() * sizeof(uint32_t) > most && !all.empty(); code = module->words())
    all.erase(all.begin() + dice.below(all.size()));
  const ByteSpan bytes = bytesOf(code.data(), std::min(code.size(), most / sizeof(uint32_t)));
  return {bytes.begin(), bytes.end()};
}

}  // namespace vkscope::fuzz
