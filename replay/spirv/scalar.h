// The kinds of number that a buffer can hold, and their exact values.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace vkscope::spirv {

enum class Scalar : uint8_t {
  Bool,  // Four bytes.
  Int8,
  Uint8,
  Int16,
  Uint16,
  Int32,
  Uint32,
  Int64,
  Uint64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Address,  // A device address.
};
inline constexpr size_t kScalars = size_t(Scalar::Address) + 1;

// "float32", "bfloat16", "address": the protocol's words.
std::string_view nameOf(Scalar scalar);
uint32_t sizeOf(Scalar scalar);
bool isFloat(Scalar scalar);

using Number = std::variant<double, int64_t, uint64_t>;

// From `sizeOf(scalar)` bytes at any alignment.
Number decode(Scalar scalar, const uint8_t* bytes);
double toDouble(const Number& number);
// To the precision of a floating-point type, with no limit on its size.
double roundTo(Scalar scalar, double value);
// The fewest digits that give the value back in its own type: "0.1", "NaN", "-Infinity", "true", "0x7f0010".
std::string spell(Scalar scalar, const Number& number);

}  // namespace vkscope::spirv
