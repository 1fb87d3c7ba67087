#include <algorithm>

#include "plugins/insights/performance/counted.h"
#include "replay/state/render_pass.h"

namespace vkscope::plugins::insights {
namespace {

constexpr double kFewestLayers = 5;
// A smaller target is one that values are summed into, such as a histogram.
constexpr double kFewestSamples = 256;

std::optional<state::RenderPass> renderPassAt(const Model& model, NodeIndex pass) {
  const model::Tree& tree = model.tree();
  for (NodeIndex node = pass; node < tree[pass].end; ++node)
    if (tree[node].isLeaf() && state::beginsRenderPass(tree[node].call.call))
      return state::describeRenderPass(model, tree[node].call);
  return std::nullopt;
}

// Zero for a pass of depth alone, where layers cost little.
Id firstColorOf(const state::RenderPass& pass) {
  for (const state::Subpass& subpass : pass.subpasses)
    for (const state::Subpass::Slot& slot : subpass.colors)
      if (slot) return pass.attachments[*slot].image;
  return 0;
}

void checkHeavyOverdraw(const Analysis& analysis, Device& device, Findings& findings) {
  const Model& model = analysis.model();
  if (model.counts().draws == 0) return;
  const Counted counted(device, protocol::CounterRows::Passes);
  for (const protocol::CounterRow& row : counted.rows()) {
    const double layers = counted.valueOf(row, "overdraw").value_or(0);
    const double samples = counted.valueOf(row, "samplesPassed").value_or(0);
    if (layers < kFewestLayers || samples / layers + 0.5 < kFewestSamples) continue;
    const NodeIndex node = model.tree().find(row.path);
    const std::optional<state::RenderPass> pass = renderPassAt(model, node);
    const Id target = pass ? firstColorOf(*pass) : 0;
    // Each subpass may well cover the area once more.
    if (!target || layers < kFewestLayers + static_cast<double>(pass->subpasses.size() - 1)) continue;
    findings.add({.node = node,
                  .resource = target,
                  .message = text("This pass draws each sample of {} {:.1f} times on average: {} samples pass the "
                                  "depth and stencil tests (counted).",
                                  mention(model, target), layers, grouped(static_cast<uint64_t>(samples)))});
  }
}

}  // namespace

extern const Rule kHeavyOverdraw{
    .id = "heavy-overdraw",
    .category = Category::Performance,
    .severity = Severity::Note,
    .problem =
        "A pass with a colour attachment covers its render area 5 times or more with samples that pass the "
        "depth and stencil tests.",
    .advice =
        "Draw opaque things front to back or after a depth pass, and trim blended ones to what they show, or "
        "draw them at a lower resolution. The overdraw heat map shows where.",
    .checkOnDevice = checkHeavyOverdraw,
};

}  // namespace vkscope::plugins::insights
