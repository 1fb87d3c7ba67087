#include "plugins/insights/rule_list.h"

#include <doctest/doctest.h>

#include <set>

#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {
namespace {

TEST_CASE("every rule has an id of its own, its words and a function, and stands with its category") {
  std::set<std::string_view> ids;
  Category last = Category::Memory;
  for (const Rule* rule : builtInRules()) {
    INFO(std::string(rule->id));
    CHECK(ids.insert(rule->id).second);
    CHECK(rule->id.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos);
    CHECK(rule->problem.ends_with('.'));
    CHECK(rule->advice.ends_with('.'));
    CHECK((rule->check || rule->checkOnDevice));
    CHECK(rule->category >= last);
    last = rule->category;
  }
}

}  // namespace
}  // namespace vkscope::plugins::insights
