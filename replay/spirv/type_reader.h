// Reads a module's types and constants into a table of value types.
#pragma once

#include "replay/spirv/interface.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {

// All that it is given must outlive it. A malformed type comes out as opaque.
class TypeReader {
 public:
  TypeReader(const Module& module, const Types& types, const Specialisation& specialisation, ValueTypes& table);

  // Where the module gives no offsets or strides, as for variables and varyings, the parts are tightly packed.
  TypeIndex read(uint32_t type);
  // Of a scalar constant, with specialisation and integer operations applied.
  std::optional<uint64_t> bitsOf(uint32_t constant) const;
  std::optional<Scalar> scalarOf(uint32_t type) const;
  // Empty when the module gives none.
  std::string nameOf(uint32_t id, uint32_t member = kWhole) const;

 private:
  static constexpr uint32_t kWhole = UINT32_MAX;

  // A matrix has its layout from the member of a structure that it is, or is in.
  struct MatrixLayout {
    uint32_t stride = 0;
    bool rowMajor = false;

    auto operator<=>(const MatrixLayout&) const = default;
  };

  TypeIndex read(uint32_t id, MatrixLayout layout, uint32_t depth);
  ValueType describe(const Instruction& type, MatrixLayout layout, uint32_t depth);
  ValueType describeStructure(const Instruction& type, uint32_t depth);
  std::optional<uint64_t> evaluate(const Instruction& constant, const Specialisation& specialisation) const;
  std::optional<uint64_t> operate(const Instruction& operation) const;
  int64_t signedValue(uint32_t constant) const;

  const Types& types_;
  ValueTypes& table_;
  std::map<std::pair<uint32_t, uint32_t>, std::string_view> names_;
  std::unordered_map<uint32_t, uint64_t> constants_;
  std::map<std::pair<uint32_t, MatrixLayout>, TypeIndex> known_;
  std::vector<uint32_t> heights_;                         // Of each type in the table, which bounds any walk over it.
  std::vector<std::pair<TypeIndex, uint32_t>> pointers_;  // Those whose targets are yet to be read.
};

}  // namespace vkscope::spirv
