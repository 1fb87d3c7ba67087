#include "plugins/insights/check/suppressions.h"

#include <fnmatch.h>

#include <algorithm>

#include "plugins/sdk/quantity.h"
#include "replay/base/text.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins::check {
namespace {

// Only `*` is special, since names such as "lights[0]" are common.
bool fits(const std::string& pattern, const std::optional<std::string>& name) {
  std::string escaped;
  for (const char letter : trimmed(pattern)) {
    if (letter == '[' || letter == '?' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return name && fnmatch(escaped.c_str(), trimmed(*name).c_str(), 0) == 0;
}

std::string describe(const Suppression& suppression) {
  std::string words;
  const auto add = [&](std::string_view key, const std::optional<std::string>& value) {
    if (value) words += text("{}{} \"{}\"", words.empty() ? "" : ", ", key, *value);
  };
  add("id", suppression.id);
  add("rule", suppression.rule);
  add("resource", suppression.resource);
  add("label", suppression.label);
  return words;
}

bool fitsResource(const Suppression& suppression, const protocol::InsightPlace& place) {
  const auto& name = suppression.resource;
  return !name || fits(*name, place.resource) || fits(*name, place.resourceId);
}

// Why the suppression does not match the place.
std::string differenceAt(const model::Tree& tree, const Suppression& suppression, const protocol::InsightPlace& place) {
  const std::string where = place.node ? "at " + *place.node : "at another";
  if (!fitsResource(suppression, place))
    return place.resource ? text("{} the resource is \"{}\"", where, *place.resource) : where + " there is no resource";
  if (!place.node) return where + " there is no label";
  const model::NodeIndex node = tree.find(*place.node);
  const model::NodeIndex pass = enclosing(tree, node, model::NodeKind::Pass);
  return text("{} the label is \"{}\"", where, tree.label(pass == model::kRoot ? node : pass));
}

}  // namespace

bool Suppressor::needsPlaces() const {
  return std::ranges::any_of(config_.suppressions, [](const Suppression& each) { return each.resource || each.label; });
}

bool Suppressor::matches(const Suppression& suppression, const protocol::InsightPlace& place) const {
  if (!fitsResource(suppression, place)) return false;
  if (!suppression.label) return true;
  if (!place.node) return false;
  for (model::NodeIndex node = tree_.find(*place.node); node != model::kRoot; node = tree_[node].parent)
    if (fits(*suppression.label, tree_.label(node))) return true;
  return false;
}

std::optional<std::string> Suppressor::reasonFor(const protocol::Insight& insight) {
  std::vector<const Suppression*> matching;
  std::vector<bool> covered(insight.places.size());
  for (const Suppression& suppression : config_.suppressions) {
    if (suppression.rule && suppression.rule != insight.rule) continue;
    if (suppression.id && !fits(*suppression.id, insight.id)) continue;
    bool any = !suppression.resource && !suppression.label;
    for (size_t place = 0; place < covered.size(); ++place)
      if (matches(suppression, insight.places[place])) covered[place] = any = true;
    if (any) matching.push_back(&suppression);
  }
  if (matching.empty()) return std::nullopt;
  if (const auto left = std::ranges::find(covered, false); left != covered.end()) {
    const protocol::InsightPlace& place = insight.places[left - covered.begin()];
    for (const Suppression* suppression : matching)
      partial_.emplace(suppression, text(R"(only some places of a finding of {}: {}. Use * in the name, or "id": "{}")",
                                         insight.rule, differenceAt(tree_, *suppression, place), insight.id));
    return std::nullopt;
  }
  effective_.insert(matching.begin(), matching.end());
  return matching.front()->reason;
}

std::vector<std::string> Suppressor::warnings(const std::set<std::string>& rulesNotRun) const {
  std::vector<std::string> warnings;
  for (const Suppression& suppression : config_.suppressions) {
    if (effective_.contains(&suppression) || (suppression.rule && rulesNotRun.contains(*suppression.rule))) continue;
    const auto partial = partial_.find(&suppression);
    const char* nothing = suppression.resource || suppression.label
                              ? "nothing. A name is matched whole, and its case matters"
                              : "nothing";
    warnings.push_back(text("{}:{}: the suppression of {} matches {}", config_.path.value(), suppression.line,
                            describe(suppression), partial == partial_.end() ? nothing : partial->second));
  }
  return warnings;
}

}  // namespace vkscope::plugins::check
