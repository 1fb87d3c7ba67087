// The one spelling in JSON of a number that must arrive exactly.
#pragma once

#include <cmath>

#include "protocol/json.h"
#include "replay/base/text.h"

namespace vkscope::plugins {

// What a client's double cannot hold is a string: "NaN", "Infinity", "-Infinity", or the digits of a wide integer.
template <class Number>
protocol::Json exactNumber(Number value) {
  const auto real = static_cast<double>(value);
  if (std::isnan(real)) return protocol::quote("NaN");
  if (std::isinf(real)) return protocol::quote(real > 0 ? "Infinity" : "-Infinity");
  const std::string digits = text("{}", value);
  return std::is_integral_v<Number> && std::abs(real) >= 0x1p53 ? protocol::quote(digits) : protocol::Json{digits};
}

}  // namespace vkscope::plugins
