#define FMT_HEADER_ONLY
#include "replay/base/text.h"

#include <fmt/format.h>

namespace vkscope {

std::string formatArguments(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string counted(uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return text("1 {}", noun);
  return plural.empty() ? text("{} {}s", count, noun) : text("{} {}", count, plural);
}

}  // namespace vkscope
