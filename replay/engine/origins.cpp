#include "replay/engine/origins.h"

#include <algorithm>

namespace vkscope::engine {

std::vector<std::string> namesIn(std::string_view list) {
  std::vector<std::string> names;
  for (size_t start = 0; start < list.size(); start += names.back().size() + 1)
    names.emplace_back(list.substr(start, list.find(' ', start) - start));
  return names;
}

std::vector<std::string> giversOf(std::string_view name) {
  const auto found =
      std::ranges::lower_bound(kOrigins, name, {}, [](const Origin& each) { return std::string_view(each.name); });
  return namesIn(found != kOrigins.end() && found->name == name ? found->givers : "");
}

}  // namespace vkscope::engine
