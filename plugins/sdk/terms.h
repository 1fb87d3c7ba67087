// The terms that a user types in a filter bar: words and quoted phrases, which a leading minus excludes.
#pragma once

#include "protocol/parts/navigator.h"

namespace vkscope::plugins {

// In lower case, as far as it is ASCII.
std::string fold(std::string_view words);

class Terms {
 public:
  // Any text will do, since it is sent while it is being typed: an unclosed quote runs to the end, and an empty term is
  // dropped.
  Terms(std::string_view typed, protocol::FilterMatch match);

  bool empty() const { return included_.empty() && excluded_.empty(); }
  // Of text that has been through `fold`. With no terms to include, any text has them.
  bool hasExcluded(std::string_view folded) const;
  bool hasIncluded(std::string_view folded) const;
  bool matches(std::string_view folded) const { return hasIncluded(folded) && !hasExcluded(folded); }

 private:
  protocol::FilterMatch match_;
  std::vector<std::string> included_;
  std::vector<std::string> excluded_;
};

}  // namespace vkscope::plugins
