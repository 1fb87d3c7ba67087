#include <algorithm>

#include "plugins/insights/performance/barriers.h"

namespace vkscope::plugins::insights {
namespace {

void reportEchoes(const model::Tree& tree, const Barriers::Call& call, Findings& findings) {
  for (const NodeIndex echo : call.echoes)
    findings.add({.node = echo,
                  .message = "This barrier comes straight after one that already does all that it does.",
                  .relatedNodes = {call.node},
                  .key = "echo " + placeOf(tree, call),
                  .fold = Fold::SameKey});
}

// At either end of a batch a barrier holds back little, and guards against work that its recorder could not see.
bool canGo(const Barriers::Call& call) { return call.sealed && call.passBefore != kRoot && call.passAfter != kRoot; }

// It follows the last write of a resource that this run never comes to read, though a longer one may.
bool leavesReady(const model::AccessTable& table, NodeIndex call, const model::sync::Barrier& part) {
  const auto usage = table.resources().find(part.resource);
  if (usage == table.resources().end() || usage->second.accesses.empty()) return false;
  const model::PlacedAccess& last = usage->second.accesses.back();
  return last.writes() && last.position.node < call;
}

void checkNeedlessBarrier(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  const model::Tree& tree = model.tree();
  const auto& barriers = analysis.derived<Barriers>();
  for (const Barriers::Call& call : barriers.calls) reportEchoes(tree, call, findings);

  const auto mayHaveAnotherJob = [&](const Barriers::Call* call) {
    return call->doubtful || std::ranges::any_of(call->parts, [&](const model::sync::Barrier& part) {
             return part.changesLayout || leavesReady(analysis.accesses(), call->node, part);
           });
  };
  // A line of the program that is needed in one frame is needed.
  for (const Barriers::Site& site : barriers.sites) {
    if (std::ranges::any_of(site, mayHaveAnotherJob) || !protectedBy(site, analysis.synchronisation().guards).empty())
      continue;
    for (const Barriers::Call* call : site) {
      if (!canGo(*call)) continue;
      findings.add({.node = call->node,
                    .resource = call->parts.size() == 1 ? call->parts[0].resource : 0,
                    .message = text("The barrier between \"{}\" and \"{}\" orders nothing that needs it: the work on "
                                    "its two sides shares no written memory, or is ordered by other calls.",
                                    tree.label(call->passBefore), tree.label(call->passAfter)),
                    .relatedNodes = {call->passBefore, call->passAfter},
                    .severity = Severity::Note,
                    .assumesRepeat = model.counts().frames > 0,
                    .key = placeOf(tree, *call),
                    .fold = Fold::SameKey});
    }
  }
}

}  // namespace

extern const Rule kNeedlessBarrier{
    .id = "needless-barrier",
    .category = Category::Performance,
    .problem =
        "A pipeline barrier repeats the one just before it, or (as a note) stands between two passes and "
        "protects no access. One that may serve the host, a query, an acceleration structure or work outside "
        "the trace is not judged.",
    .advice =
        "Remove the barrier, then run synchronisation validation. The work on its two sides can overlap only if no "
        "other barrier still orders it.",
    .check = checkNeedlessBarrier,
};

}  // namespace vkscope::plugins::insights
