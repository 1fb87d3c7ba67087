// The types of values as a shader's author wrote them, and where each of their numbers lies in memory.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "replay/spirv/scalar.h"

namespace vkscope::spirv {

// A place in a table of types. Only pointers can make a loop there: any other part comes before what holds it.
using TypeIndex = uint32_t;
// Sizes and offsets stop here, so sums of them cannot overflow.
inline constexpr uint64_t kLargestType = uint64_t{1} << 48;

struct ValueType {
  enum class Kind : uint8_t { Numbers, Array, Structure, Pointer, Opaque };
  struct Member {
    std::string name;  // "_2" when the module has no names.
    TypeIndex type = 0;
    uint64_t offset = 0;
  };

  Kind kind = Kind::Opaque;
  std::string name;  // As in GLSL: "vec3", "mat4x3", "Light", "float[4]", "Particle[]", "Node*", "sampler2D".
  // From its first byte to the end of its last number. An array of no fixed length adds nothing.
  uint64_t size = 0;

  // A scalar, a vector (of one column) or a matrix. A pointer is one Scalar::Address.
  Scalar scalar = Scalar::Uint32;
  uint32_t rows = 1;
  uint32_t columns = 1;
  uint64_t rowStride = 0;  // In bytes, so they tell the matrix's order too.
  uint64_t columnStride = 0;

  // Of an array; what a pointer leads to.
  TypeIndex element = 0;
  std::optional<uint64_t> length;  // Nothing for an array that runs to the end of its buffer.
  uint64_t stride = 0;

  std::vector<Member> members;
};
using ValueTypes = std::vector<ValueType>;

// These name and measure a type. With no strides, numbers are tightly packed, column after column.
ValueType numbersType(Scalar scalar, uint32_t rows = 1, uint32_t columns = 1, uint64_t rowStride = 0,
                      uint64_t columnStride = 0);
ValueType arrayType(const ValueTypes& types, TypeIndex element, std::optional<uint64_t> length, uint64_t stride);
ValueType structureType(const ValueTypes& types, std::string name, std::vector<ValueType::Member> members);
ValueType pointerType(std::string_view targetName, TypeIndex target);

// A scalar, vector, matrix or pointer somewhere inside a value.
struct Field {
  std::string path;  // "lights[2].colour"; the name that was given, for a value with no parts.
  TypeIndex type = 0;
  uint64_t offset = 0;
};

// In order of declaration, at most `limit` of them, and only those that begin before `size`: so an array of no fixed
// length runs to there.
std::vector<Field> fieldsOf(const ValueTypes& types, TypeIndex type, const std::string& name, uint64_t size,
                            size_t limit);

// Column after column. Nothing for a number that lies outside `value`, which begins where the whole value does.
std::vector<std::optional<Number>> numbersOf(const ValueTypes& types, const Field& field,
                                             std::span<const uint8_t> value);

}  // namespace vkscope::spirv
