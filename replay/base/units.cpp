#include "replay/base/units.h"

#include <array>

#include "replay/base/text.h"

namespace vkscope {

std::string grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string humanBytes(uint64_t bytes) {
  if (bytes < 1024) return text("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1023.95; ++unit) amount /= 1024;  // From there it would round to 1024.0.
  return text("{:.1f} {}iB", amount, "KMGTPE"[unit]);
}

std::string humanTime(double ns) {
  size_t unit = 0;
  for (; ns >= 999.5 && unit < 3; ++unit) ns /= 1000;
  const int decimals = unit == 0 || ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2;
  return text("{:.{}f} {}", ns, decimals, std::array{"ns", "µs", "ms", "s"}[unit]);
}

}  // namespace vkscope
