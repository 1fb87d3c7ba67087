#include "plugins/sdk/terms.h"

#include <algorithm>

#include "replay/base/utf8.h"

namespace vkscope::plugins {

std::string fold(std::string_view words) {
  std::string folded = validUtf8(words);
  for (char& letter : folded)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return folded;
}

Terms::Terms(std::string_view typed, protocol::FilterMatch match) : match_(match) {
  const std::string folded = fold(typed);
  const std::string_view terms = folded;
  constexpr std::string_view kSpaces = " \t\r\n";
  for (size_t at = terms.find_first_not_of(kSpaces); at < terms.size(); at = terms.find_first_not_of(kSpaces, at)) {
    const bool excluding = terms[at] == '-';
    if (excluding) ++at;
    const bool quoted = terms.substr(at).starts_with('"');
    if (quoted) ++at;
    const size_t end = std::min(terms.find_first_of(quoted ? "\"" : kSpaces, at), terms.size());
    if (end > at) (excluding ? excluded_ : included_).emplace_back(terms.substr(at, end - at));
    at = end + 1;
  }
}

bool Terms::hasExcluded(std::string_view folded) const {
  return std::ranges::any_of(excluded_, [&](const std::string& term) { return folded.find(term) != folded.npos; });
}

bool Terms::hasIncluded(std::string_view folded) const {
  const auto has = [&](const std::string& term) { return folded.find(term) != folded.npos; };
  if (match_ == protocol::FilterMatch::All) return std::ranges::all_of(included_, has);
  return included_.empty() || std::ranges::any_of(included_, has);
}

}  // namespace vkscope::plugins
