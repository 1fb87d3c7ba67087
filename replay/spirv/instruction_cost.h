// Says what kind of work an instruction is, on which type of data, and how much it weighs.
#pragma once

#include "replay/spirv/types.h"

namespace vkscope::spirv {

enum class InstructionKind : uint8_t {
  Arithmetic,
  Special,  // Division, roots, exponentials and trigonometry.
  Logic,    // Comparisons, selections and operations on bits.
  Conversion,
  Move,  // Local variables, addressing, and the parts of composites, which compilers mostly remove.
  Memory,
  Atomic,
  Sample,
  Image,
  Derivative,
  Subgroup,
  Control,
  Barrier,
  Ray,
};
inline constexpr size_t kInstructionKinds = size_t(InstructionKind::Ray) + 1;

enum class DataType : uint8_t { None, Bool, Int8, Int16, Int32, Int64, Float16, Float32, Float64 };
inline constexpr size_t kDataTypes = size_t(DataType::Float64) + 1;

// "arithmetic", "float32": the protocol's words.
std::string_view nameOf(InstructionKind kind);
std::string_view nameOf(DataType type);

struct InstructionCost {
  InstructionKind kind = InstructionKind::Move;
  DataType type = DataType::None;
  uint32_t weight = 0;  // In scalar additions. docs/shader-cost.md has the table.
};

// The module must outlive it, and must not change meanwhile.
class InstructionCosts {
 public:
  explicit InstructionCosts(const Module& module);

  // Of one in the module's functions. Nothing for what does not run: labels, merges, declarations, debug information.
  std::optional<InstructionCost> of(const Instruction& instruction) const;

 private:
  Types types_;
  uint32_t standardSet_ = 0;  // The import of GLSL.std.450.
  std::vector<uint32_t> debugSets_;
};

}  // namespace vkscope::spirv
