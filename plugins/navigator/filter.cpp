#include "plugins/navigator/filter.h"

#include "replay/state/labels.h"

namespace vkscope::plugins {
namespace {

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

bool isPlainCall(const model::Node& node) { return node.kind == model::NodeKind::Call && !state::labelOf(node.call); }

Filter::Filter(Session& session, std::string_view terms, protocol::FilterMatch match, bool onlyCommands,
               const std::vector<bool>& only)
    : terms_(terms, match) {
  const bool hasTerms = !terms_.empty();
  if (!hasTerms && !onlyCommands && only.empty()) return;

  const model::Tree& tree = session.model().tree();
  const FoldedLabels* folded = hasTerms ? &session.state<FoldedLabels>() : nullptr;
  marks_.resize(tree.size());
  for (model::NodeIndex index = 1; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    const std::string_view label = folded ? std::string_view(folded->labels[index]) : std::string_view();
    Marks& marks = marks_[index];
    const bool unwanted = only.empty() ? onlyCommands && isPlainCall(node) : !only[index];
    marks.excluded = marks_[node.parent].excluded || terms_.hasExcluded(label) || unwanted;
    if (marks.excluded) continue;
    marks.matches = terms_.hasIncluded(label);
    marks.inMatch = marks.matches || marks_[node.parent].inMatch;
  }
  for (model::NodeIndex index = tree.size(); index-- > 1;)
    if (marks_[index].matches || marks_[index].holdsMatch) marks_[tree[index].parent].holdsMatch = true;
}

bool Filter::excludes(std::string_view label) const { return terms_.hasExcluded(fold(label)); }

bool Filter::matches(std::string_view label) const { return terms_.matches(fold(label)); }

}  // namespace vkscope::plugins
