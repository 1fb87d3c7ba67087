#include "plugins/inspector/bound/blanks.h"

#include <algorithm>
#include <cctype>

namespace vkscope::plugins::inspector::bound {

size_t blankAt(std::string_view typed) {
  // UTF-8 sorts as its code points do.
  constexpr std::pair<std::string_view, std::string_view> kBlanks[]{
      {"\u00a0", "\u00a0"}, {"\u2000", "\u200d"}, {"\u2028", "\u2029"}, {"\u202f", "\u202f"},
      {"\u205f", "\u2060"}, {"\u3000", "\u3000"}, {"\ufeff", "\ufeff"}};
  if (!typed.empty() && std::isspace(static_cast<unsigned char>(typed[0]))) return 1;
  for (const auto& [first, last] : kBlanks)
    if (const std::string_view start = typed.substr(0, first.size());
        start.size() == first.size() && start >= first && start <= last)
      return start.size();
  return 0;
}

std::string withPlainBlanks(std::string_view typed) {
  std::string plain;
  while (!typed.empty()) {
    const size_t blank = blankAt(typed);
    if (!blank || !plain.empty()) plain += blank ? ' ' : typed[0];
    typed.remove_prefix(std::max<size_t>(blank, 1));
  }
  plain.erase(plain.find_last_not_of(' ') + 1);
  return plain;
}

}  // namespace vkscope::plugins::inspector::bound
