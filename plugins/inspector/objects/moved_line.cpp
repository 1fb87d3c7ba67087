#include "plugins/inspector/objects/moved_line.h"

#include <algorithm>
#include <vector>

namespace vkscope::plugins::inspector {
namespace {

// A line that is only indented otherwise is the same line.
std::vector<std::string_view> bareLines(std::string_view rest) {
  std::vector<std::string_view> lines;
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    lines.push_back(line.substr(0, line.find_last_not_of(" \t\r") + 1));
  }
  return lines;
}

ptrdiff_t movedIndex(const std::vector<std::string_view>& before, const std::vector<std::string_view>& after,
                     ptrdiff_t index) {
  const ptrdiff_t head = std::ranges::mismatch(before, after).in1 - before.begin();
  if (index < head || index >= std::ssize(before)) return index;
  const ptrdiff_t tail =
      std::mismatch(before.rbegin(), before.rend() - head, after.rbegin(), after.rend() - head).first - before.rbegin();
  if (index >= std::ssize(before) - tail) return index + std::ssize(after) - std::ssize(before);
  const ptrdiff_t end = std::ssize(after) - tail;
  for (ptrdiff_t distance = 0; index - distance >= head || index + distance < end; ++distance)
    for (const ptrdiff_t each : {index + distance, index - distance})
      if (each >= head && each < end && after[each] == before[index]) return each;
  return std::max(head, std::min(index, end - 1));
}

}  // namespace

uint32_t movedLine(std::string_view before, std::string_view after, uint32_t line) {
  return static_cast<uint32_t>(1 + movedIndex(bareLines(before), bareLines(after), ptrdiff_t{line} - 1));
}

}  // namespace vkscope::plugins::inspector
