// Converts between linear light and the bytes that a display takes.
#pragma once

#include <cmath>
#include <cstdint>

namespace vkscope::image {

// Clamps to 0..1. NaN is zero.
inline uint8_t unitToByte(double value) { return value > 0 ? uint8_t(std::lround(std::fmin(value, 1) * 255)) : 0; }

inline uint8_t lightToByte(double light) {
  return unitToByte(light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055);
}

inline double encodedToLight(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

inline double byteToLight(uint8_t byte) { return encodedToLight(byte / 255.0); }

}  // namespace vkscope::image
