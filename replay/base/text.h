// Formats text with fmt's syntax, keeping fmt's heavy headers in one file.
#pragma once

#if __has_include(<fmt/base.h>)
#include <fmt/base.h>
#else
#include <fmt/core.h>
#endif

#include <cstdint>
#include <string>
#include <string_view>

namespace vkscope {

std::string formatArguments(fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
std::string text(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
#if FMT_VERSION >= 100000
  return formatArguments(format.get(), fmt::make_format_args(arguments...));
#else
  return formatArguments(format, fmt::make_format_args(arguments...));
#endif
}

// "1 frame", "3 frames". The plural is the noun with an "s" unless given.
std::string counted(uint64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace vkscope
