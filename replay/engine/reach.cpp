#include "replay/engine/reach.h"

namespace vkscope::engine {

using model::kRoot;
using model::NodeIndex;

std::vector<bool> nodesIn(const model::Tree& tree, std::span<const NodeIndex> nodes) {
  std::vector<bool> chosen(tree.size());
  for (const NodeIndex node : nodes) {
    NodeIndex part = node;
    do {
      std::fill(chosen.begin() + part, chosen.begin() + tree[part].end, true);
      part = tree[part].continuation;
    } while (part != kRoot);
  }
  return chosen;
}

Replayer::Run runReaching(const model::Model& model, const model::AccessTable& table,
                          std::span<const NodeIndex> nodes) {
  const model::Tree& tree = model.tree();
  const std::vector<bool> chosen = nodesIn(tree, nodes);
  Replayer::Run run;
  run.changes.skipped.resize(tree.size());
  const std::vector<model::Unit>& units = table.units();
  std::vector<bool> needed(units.size());
  bool needsAll = false;
  for (size_t index = units.size(); index-- > 0;) {
    const model::Unit& unit = units[index];
    const NodeIndex end = unit.pass == kRoot ? kRoot : tree[unit.pass].end;
    if (std::find(chosen.begin() + unit.pass, chosen.begin() + end, true) != chosen.begin() + end) {
      needed[index] = true;
      if (!run.stop) run.stop = {unit.step, end - 1};
    }
    if (!needed[index] && !needsAll) {
      std::fill(run.changes.skipped.begin() + unit.pass, run.changes.skipped.begin() + end, true);
      continue;
    }
    needsAll |= unit.opaque;
    for (const model::Unit::Use& use : unit.uses)
      if (use.needsContents && use.before != model::kUnwritten) needed[use.before] = true;
  }
  if (!run.stop) run.stop = model::Position{};
  return run;
}

}  // namespace vkscope::engine
