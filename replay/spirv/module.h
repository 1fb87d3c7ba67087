// A SPIR-V module that can be edited: the one rewriter that every probe is built on.
#pragma once

#include <spirv/unified1/spirv.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace vkscope::spirv {

using Words = std::vector<uint32_t>;

struct Instruction {
  SpvOp op = SpvOpNop;
  Words operands;  // The result's type and id, where it has them, come first.

  // Zero past the end, which a malformed instruction may come to.
  uint32_t operator[](size_t index) const { return index < operands.size() ? operands[index] : 0; }
  // Zero when it has none.
  uint32_t result() const;
  uint32_t resultType() const;
};

// The literal string that begins at that operand.
std::string_view stringAt(const Instruction& instruction, size_t index);

// It checks only that the instructions fit the code's length. What is invalid stays so, for the driver to refuse.
class Module {
 public:
  static std::optional<Module> parse(std::span<const uint32_t> words);
  Words words() const;

  std::vector<Instruction> declarations;  // All that comes before the first function.
  std::vector<Instruction> functions;
  std::vector<Instruction> probes;  // The functions that probes have added, which later probes leave alone.

  uint32_t newId() { return header_[kBound]++; }
  // These give the module's own, or declare one. The operands are those after the id.
  uint32_t type(SpvOp op, const Words& operands = {});
  uint32_t constant(uint32_t value);
  void requireCapability(SpvCapability capability);
  // SPIR-V 1.3, and that capability of subgroups with their basic one.
  void requireSubgroups(SpvCapability capability);
  // Declares a variable outside functions, and lists it in the interface of the entry points that must: for an input
  // or an output, those of the function `entry`, and for any other, all of them.
  uint32_t addVariable(uint32_t type, SpvStorageClass storage, uint32_t entry = 0);
  // Puts an execution mode or a decoration where the layout of a module wants it.
  void annotate(Instruction annotation);
  void requireExtension(std::string_view name);
  // The capability, extension and addressing model for following device addresses.
  void requireAddresses();

  bool hasGraphicsStage() const;
  // Removes debug information and printf, on which some drivers crash. False when there was none.
  bool stripNonSemantic();

 private:
  static constexpr size_t kVersion = 1;
  static constexpr size_t kBound = 3;

  Words header_;
};

}  // namespace vkscope::spirv
