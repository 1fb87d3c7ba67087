// Walks into a value as access chains do, down to its single numbers and where they lie.
#pragma once

#include "replay/spirv/module.h"
#include "replay/spirv/value_type.h"

namespace vkscope::spirv {

// A type of the table, or a part of one that the table does not list.
struct Shape {
  enum class Part : uint8_t { Whole, Column, Number };

  TypeIndex type = 0;
  Part part = Part::Whole;

  auto operator<=>(const Shape&) const = default;
};

// Part N begins at `offset + N * stride`.
struct InnerShape {
  Shape shape;
  uint64_t offset = 0;
  uint64_t stride = 0;
};
// `member` counts only in a structure.
InnerShape innerOf(const ValueTypes& types, Shape outer, uint64_t member);

struct Leaf {
  uint64_t offset = 0;
  Scalar scalar = Scalar::Uint32;
  std::string path;  // Of its scalar or vector: ".lights[2].colour".
  uint32_t row = 0;
  uint32_t rows = 1;
};
inline constexpr size_t kMostLeaves = 4096;
// In the order of a log, and no more than kMostLeaves.
std::vector<Leaf> leavesOf(const ValueTypes& types, Shape shape);

// Whether the first index into a variable of this storage class, if it is an array, chooses a descriptor.
inline bool holdsDescriptors(uint32_t storage) {
  return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
         storage == SpvStorageClassUniformConstant;
}

}  // namespace vkscope::spirv
