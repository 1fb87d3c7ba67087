// Lists what a name could have meant, for an error.
#pragma once

#include <algorithm>
#include <string>

#include "replay/base/text.h"

namespace vkscope::plugins::inspector {

// "a, b and 12 more". Only those that are shown are described.
template <class Items, class Describe>
std::string listSome(const Items& items, const Describe& describe) {
  constexpr size_t kListed = 30;
  std::string list;
  for (size_t i = 0; i < std::min(items.size(), kListed); ++i) list += (i ? ", " : "") + describe(items[i]);
  return items.size() > kListed ? text("{} and {} more", list, items.size() - kListed) : list;
}

}  // namespace vkscope::plugins::inspector
