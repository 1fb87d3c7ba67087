// Makes a list of words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vkscope {

// Those that are empty are left out.
inline std::string joined(const std::vector<std::string>& parts, std::string_view between = ", ") {
  std::string list;
  for (const std::string& part : parts)
    if (!part.empty()) list.append(list.empty() ? "" : between).append(part);
  return list;
}

}  // namespace vkscope
