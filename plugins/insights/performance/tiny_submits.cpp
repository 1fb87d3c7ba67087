#include "plugins/insights/performance/pacing.h"

namespace vkscope::plugins::insights {
namespace {

constexpr uint64_t kMostCommands = 4;
constexpr size_t kFewestInFrame = 8;
constexpr size_t kFewestInRow = 32;

using Submits = std::vector<const Pacing::Submit*>;

bool isTiny(const model::Tree& tree, const Pacing::Submit& submit) {
  return submit.commands <= kMostCommands && !tree[submit.node].continued && tree[submit.node].continuation == kRoot;
}

void report(const Submits& submits, std::string_view where, Findings& findings) {
  uint64_t commands = 0;
  for (const Pacing::Submit* submit : submits) commands += submit->commands;
  findings.add({.node = submits.front()->node,
                .message = text("{} submits {} hold only {} between them. Each submit costs the CPU a call to the "
                                "kernel, and leaves a gap on the GPU.",
                                grouped(submits.size()), where,
                                counted(commands, "draw, dispatch or transfer", "draws, dispatches and transfers")),
                .relatedNodes = {submits.back()->node},
                .count = submits.size(),
                .fold = Fold::SameKey});
}

void checkFrames(const model::Tree& tree, const Pacing& pacing, Findings& findings) {
  std::map<std::pair<NodeIndex, Id>, Submits> tiny;
  for (const Pacing::Submit& submit : pacing.submits)
    if (pacing.isSteady(submit.frame) && isTiny(tree, submit)) tiny[{submit.frame, submit.queue}].push_back(&submit);
  for (const auto& [place, submits] : tiny)
    if (submits.size() >= kFewestInFrame) report(submits, "to one queue in one frame", findings);
}

// With no frames, nothing tells start-up from steady work, nor how long the work should take. So only submits count
// that surely could have been one: those of shaders, in a row, that nothing waits for.
void checkRows(const model::Tree& tree, const Pacing& pacing, Findings& findings) {
  Submits row;
  const auto endRow = [&] {
    if (row.size() >= kFewestInRow) report(row, "in a row, with no wait for any,", findings);
    row.clear();
  };
  auto drain = pacing.drains.begin();
  for (const Pacing::Submit& submit : pacing.submits) {
    for (; drain != pacing.drains.end() && drain->call < submit.node; ++drain) endRow();
    const bool joins = isTiny(tree, submit) && submit.shades && !submit.signals;
    if (!joins || (!row.empty() && row.back()->queue != submit.queue)) endRow();
    if (joins) row.push_back(&submit);
  }
  endRow();
}

void checkTinySubmits(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  (model.counts().frames ? checkFrames : checkRows)(model.tree(), analysis.derived<Pacing>(), findings);
}

}  // namespace

extern const Rule kTinySubmits{
    .id = "tiny-submits",
    .category = Category::Performance,
    .severity = Severity::Note,
    .problem =
        "A frame after the first makes 8 or more submits to one queue with at most 4 draws, dispatches or "
        "transfers each. With no frames, it takes 32 in a row that nothing waits for.",
    .advice = "Gather the command buffers, and give them to one vkQueueSubmit.",
    .check = checkTinySubmits,
};

}  // namespace vkscope::plugins::insights
