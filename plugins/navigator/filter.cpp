#include "plugins/navigator/filter.h"

#include <algorithm>

#include "replay/state/labels.h"

namespace vkscope::plugins {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

// Making a call's label costs far more than searching it, and a filter is sent at every keystroke.
struct FoldedLabels {
  explicit FoldedLabels(const model::Model& model) {
    labels.reserve(model.tree().size());
    for (model::NodeIndex index = 0; index < model.tree().size(); ++index)
      labels.push_back(fold(model.tree().label(index)));
  }

  std::vector<std::string> labels;
};

}  // namespace

std::string fold(std::string_view words) {
  std::string folded(words);
  for (char& letter : folded)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return folded;
}

bool isPlainCall(const model::Node& node) { return node.kind == model::NodeKind::Call && !state::labelOf(node.call); }

Filter::Filter(Session& session, std::string_view terms, protocol::FilterMatch match, bool onlyCommands)
    : match_(match) {
  parse(fold(terms));
  const bool hasTerms = !included_.empty() || !excluded_.empty();
  if (!hasTerms && !onlyCommands) return;

  const model::Tree& tree = session.model().tree();
  const FoldedLabels* folded = hasTerms ? &session.state<FoldedLabels>() : nullptr;
  marks_.resize(tree.size());
  for (model::NodeIndex index = 1; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    const std::string_view label = folded ? std::string_view(folded->labels[index]) : std::string_view();
    Marks& marks = marks_[index];
    marks.excluded = marks_[node.parent].excluded || hasExcluded(label) || (onlyCommands && isPlainCall(node));
    if (marks.excluded) continue;
    marks.matches = hasIncluded(label);
    marks.inMatch = marks.matches || marks_[node.parent].inMatch;
  }
  for (model::NodeIndex index = tree.size(); index-- > 1;)
    if (marks_[index].matches || marks_[index].holdsMatch) marks_[tree[index].parent].holdsMatch = true;
}

void Filter::parse(std::string_view terms) {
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

bool Filter::hasExcluded(std::string_view folded) const {
  return std::ranges::any_of(excluded_, [&](const std::string& term) { return folded.find(term) != folded.npos; });
}

bool Filter::hasIncluded(std::string_view folded) const {
  const auto has = [&](const std::string& term) { return folded.find(term) != folded.npos; };
  if (match_ == protocol::FilterMatch::All) return std::ranges::all_of(included_, has);
  return included_.empty() || std::ranges::any_of(included_, has);
}

bool Filter::excludes(std::string_view label) const { return hasExcluded(fold(label)); }

bool Filter::matches(std::string_view label) const { return !excludes(label) && hasIncluded(fold(label)); }

}  // namespace vkscope::plugins
