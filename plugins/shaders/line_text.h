// The words of the line that an instruction is on.
#pragma once

#include <algorithm>
#include <string>

#include "replay/spirv/source_map.h"

namespace vkscope::plugins::shaders {

// Without its indent. Empty when the module does not hold the file's text.
inline std::string textOf(const spirv::SourceMap& map, const spirv::SourceLine& line) {
  if (line.file >= map.files.size() || !line.line) return {};
  const std::optional<std::string>& text = map.files[line.file].text;
  std::string_view rest = text ? std::string_view(*text) : "";
  for (uint32_t i = 1; i < line.line && !rest.empty(); ++i)
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  rest = rest.substr(0, rest.find_first_of("\r\n"));
  return std::string(rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size())));
}

}  // namespace vkscope::plugins::shaders
