#include "protocol/spelling.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace vkscope::protocol {
namespace {

// Levenshtein's, ignoring case.
size_t distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t change = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i - 1])) ? 0 : 1;
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + change}));
    }
  }
  return row.back();
}

// The one valid word that begins like this, as "warning" does for "warn" and "draws" for "drawCalls"; else none.
std::string_view withSameStem(std::string_view word, std::span<const std::string_view> valid) {
  constexpr size_t kShortestStem = 4;
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::string_view found;
  for (const std::string_view other : valid) {
    const auto stem = static_cast<size_t>(std::ranges::mismatch(word, other, {}, lower, lower).in1 - word.begin());
    if (stem < kShortestStem || stem + 1 < std::min(word.size(), other.size())) continue;
    if (!found.empty()) return {};
    found = other;
  }
  return found;
}

}  // namespace

std::string_view nearestWord(std::string_view word, std::span<const std::string_view> valid) {
  if (valid.empty()) return {};
  const std::string typed = shortened(word);
  const std::string_view nearest =
      *std::ranges::min_element(valid, {}, [&](std::string_view other) { return distance(typed, other); });
  return distance(typed, nearest) > std::max<size_t>(2, nearest.size() / 3) ? withSameStem(typed, valid) : nearest;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> valid) {
  if (valid.empty()) return "; none is expected";
  const std::string_view nearest = nearestWord(word, valid);
  if (!nearest.empty()) return "; did you mean \"" + std::string(nearest) + "\"?";
  return "; expected one of " + listed(valid);
}

std::string listed(std::span<const std::string_view> words) {
  std::string list;
  for (const std::string_view word : words) list.append(list.empty() ? "\"" : ", \"").append(word).append("\"");
  return list;
}

std::string shortened(std::string_view text, size_t length) {
  // Not in the middle of a letter of UTF-8.
  while (length > 0 && length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0) == 0x80) --length;
  return std::string(text.substr(0, length)).append(text.size() > length ? "..." : "");
}

}  // namespace vkscope::protocol
