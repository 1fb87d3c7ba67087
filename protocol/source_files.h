// How the backend and its clients pair a file that a trace embeds with a user's own.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace vkscope::protocol {

// The compiler may have run on Windows. It has no "..", so it cannot lead out of a folder.
inline std::vector<std::string_view> partsOfPath(std::string_view path) {
  std::vector<std::string_view> parts;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find_first_of("/\\"));
    if (!part.empty() && part != "." && part != "..") parts.push_back(part);
    path.remove_prefix(std::min(part.size() + 1, path.size()));
  }
  return parts;
}

// How many folders and names two paths share at their ends.
inline size_t sharedEnding(std::string_view one, std::string_view other) {
  const std::vector<std::string_view> first = partsOfPath(one);
  const std::vector<std::string_view> second = partsOfPath(other);
  return std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).first - first.rbegin();
}

// A checkout may change the ends of lines, which moves no line.
inline bool sameText(std::string_view one, std::string_view other) {
  const auto normalised = [](std::string_view whole) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    std::string words(whole.substr(whole.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
    std::erase(words, '\r');
    return words.erase(words.find_last_not_of(" \t\n") + 1);
  };
  return normalised(one) == normalised(other);
}

}  // namespace vkscope::protocol
