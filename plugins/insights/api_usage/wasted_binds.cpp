#include "plugins/insights/api_usage/wasted_binds.h"

#include <algorithm>
#include <utility>

#include "replay/state/render_pass.h"

namespace vkscope::plugins::insights {
namespace {

// A bind costs well under a microsecond, so fewer than this in a pass are only a note.
constexpr size_t kManyBinds = 100;

// "2 of vkCmdBindPipeline, 1 of vkCmdSetScissor"
std::string tally(const model::Tree& tree, const std::vector<Bind>& binds) {
  std::map<std::string_view, uint64_t> counts;
  for (const Bind& bind : binds) ++counts[api::nameOf(tree[bind.node].call)];
  if (counts.size() == 1) return std::string(counts.begin()->first);
  std::string list;
  for (const auto& [name, count] : counts) list += text("{}{} of {}", list.empty() ? "" : ", ", grouped(count), name);
  return list;
}

}  // namespace

// State lasts from pass to pass, but a program is right to record each pass without knowing what came before.
WastedBinds::WastedBinds(const Analysis& analysis) : model_(analysis.model()) {
  using model::NodeKind;
  const model::Tree& tree = model_.tree();
  BindTracker tracker(model_);
  NodeIndex commandBuffer = kRoot;
  std::vector<NodeIndex> passes;  // That the command buffer has a part in.
  std::vector<NodeIndex> secondaryEnds;
  for (NodeIndex index = kRoot + 1; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    if (!passes.empty() && tree[passes.back()].end == index) tracker.forgetValues();
    if (std::erase(secondaryEnds, index)) tracker.forgetValues();

    if (node.kind == NodeKind::CommandBuffer && !node.continued) {
      keep(tracker.finish(), passes, std::exchange(commandBuffer, index));
      std::erase_if(passes, [&](NodeIndex pass) { return tree[pass].end <= index; });
      if (node.secondary) secondaryEnds.push_back(tree.lastOf(index) + 1);
    } else if (node.kind == NodeKind::Pass) {
      passes.push_back(index);
    } else if (node.kind == NodeKind::Draw || node.kind == NodeKind::Dispatch) {
      tracker.consume(node.call.call);
    } else if (node.kind == NodeKind::Call) {
      if (state::beginsRenderPass(node.call.call) || state::beginsNextSubpass(node.call.call)) tracker.forgetValues();
      tracker.follow(index, node.call);
    }
  }
  keep(tracker.finish(), passes, commandBuffer);
}

void WastedBinds::keep(const std::vector<Bind>& binds, const std::vector<NodeIndex>& passes, NodeIndex commandBuffer) {
  auto pass = passes.begin();
  for (const Bind& bind : binds) {
    if (bind.fate == Bind::Fate::Used) continue;
    while (pass != passes.end() && model_.tree()[*pass].end <= bind.node) ++pass;
    binds_[{bind.fate, pass == passes.end() ? commandBuffer : *pass}].push_back(bind);
  }
}

void WastedBinds::report(Bind::Fate fate, std::string_view ofMany, std::string_view ofOne, Findings& findings) const {
  for (const auto& [key, binds] : binds_) {
    if (key.first != fate) continue;
    const Bind& first = binds.front();
    const bool ofOneObject = std::ranges::all_of(binds, [&](const Bind& each) { return each.object == first.object; });
    Finding finding{.node = first.node, .resource = ofOneObject ? first.object : 0, .count = binds.size()};
    finding.message = text("{} {} {}: {}{}.", grouped(binds.size()), binds.size() == 1 ? "command" : "commands",
                           binds.size() == 1 ? ofOne : ofMany, tally(model_.tree(), binds),
                           finding.resource ? " with " + mention(model_, finding.resource) : "");
    if (binds.size() < kManyBinds) finding.severity = Severity::Note;
    for (const Bind& bind : binds) finding.fix.emplace_back(engine::DropCall{bind.node});
    findings.add(std::move(finding));
  }
}

}  // namespace vkscope::plugins::insights
