#include "replay/spirv/scalar.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "replay/base/text.h"

namespace vkscope::spirv {
namespace {

struct Description {
  std::string_view name;
  uint32_t size;
};

constexpr std::array<Description, kScalars> kDescriptions{{{"bool", 4},
                                                           {"int8", 1},
                                                           {"uint8", 1},
                                                           {"int16", 2},
                                                           {"uint16", 2},
                                                           {"int32", 4},
                                                           {"uint32", 4},
                                                           {"int64", 8},
                                                           {"uint64", 8},
                                                           {"float16", 2},
                                                           {"bfloat16", 2},
                                                           {"float32", 4},
                                                           {"float64", 8},
                                                           {"address", 8}}};

template <class T>
T load(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

double fromHalf(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size = fraction ? NAN : INFINITY;
  if (exponent != 31) size = exponent ? std::ldexp(fraction + 1024, exponent - 25) : std::ldexp(fraction, -24);
  return bits >> 15 ? -size : size;
}

// For a type that fmt does not know.
std::string shortest(double value, Scalar scalar) {
  for (int digits = 1;; ++digits) {
    const double rounded = std::strtod(text("{:.{}g}", value, digits).c_str(), nullptr);
    if (roundTo(scalar, rounded) == value) return text("{}", rounded);
  }
}

}  // namespace

std::string_view nameOf(Scalar scalar) { return kDescriptions[size_t(scalar)].name; }
uint32_t sizeOf(Scalar scalar) { return kDescriptions[size_t(scalar)].size; }
bool isFloat(Scalar scalar) { return scalar >= Scalar::Float16 && scalar <= Scalar::Float64; }

Number decode(Scalar scalar, const uint8_t* bytes) {
  switch (scalar) {
    case Scalar::Int8: return int64_t{load<int8_t>(bytes)};
    case Scalar::Uint8: return uint64_t{*bytes};
    case Scalar::Int16: return int64_t{load<int16_t>(bytes)};
    case Scalar::Uint16: return uint64_t{load<uint16_t>(bytes)};
    case Scalar::Int32: return int64_t{load<int32_t>(bytes)};
    case Scalar::Bool:
    case Scalar::Uint32: return uint64_t{load<uint32_t>(bytes)};
    case Scalar::Int64: return load<int64_t>(bytes);
    case Scalar::Float16: return fromHalf(load<uint16_t>(bytes));
    case Scalar::BFloat16: return double{std::bit_cast<float>(uint32_t{load<uint16_t>(bytes)} << 16)};
    case Scalar::Float32: return double{load<float>(bytes)};
    case Scalar::Float64: return load<double>(bytes);
    default: return load<uint64_t>(bytes);
  }
}

double toDouble(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

double roundTo(Scalar scalar, double value) {
  if (!isFloat(scalar) || scalar == Scalar::Float64 || !std::isfinite(value) || value == 0) return value;
  const int fractionBits = scalar == Scalar::Float32 ? 23 : scalar == Scalar::Float16 ? 10 : 7;
  const int leastExponent = scalar == Scalar::Float16 ? -14 : -126;
  const double step = std::ldexp(1.0, std::max(std::ilogb(value), leastExponent) - fractionBits);
  return std::nearbyint(value / step) * step;
}

std::string spell(Scalar scalar, const Number& number) {
  if (const auto* whole = std::get_if<int64_t>(&number)) return text("{}", *whole);
  if (const auto* whole = std::get_if<uint64_t>(&number)) {
    if (scalar == Scalar::Bool) return *whole ? "true" : "false";
    return scalar == Scalar::Address ? text("{:#x}", *whole) : text("{}", *whole);
  }
  const double value = std::get<double>(number);
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  if (scalar == Scalar::Float32) return text("{}", static_cast<float>(value));
  // A whole number is exact as it is, where its fewest digits would look rounded: 65500 for 65504.
  const bool isWhole = value == std::trunc(value) && std::abs(value) < 1e7;
  const bool isNarrow = scalar == Scalar::Float16 || scalar == Scalar::BFloat16;
  return isNarrow && !isWhole ? shortest(roundTo(scalar, value), scalar) : text("{}", value);
}

}  // namespace vkscope::spirv
