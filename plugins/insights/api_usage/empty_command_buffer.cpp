#include "plugins/insights/rule.h"
#include "replay/model/setters.h"

namespace vkscope::plugins::insights {
namespace {

// A label counts, since a command buffer may be there to mark a place for a tool.
bool holdsWork(const model::Tree& tree, NodeIndex commandBuffer) {
  for (NodeIndex index = commandBuffer + 1; index < tree[commandBuffer].end; ++index) {
    const model::Node& node = tree[index];
    if (node.kind == model::NodeKind::CommandBuffer || node.continued) continue;
    if (node.kind != model::NodeKind::Call) return true;
    if (!model::setsState(node.call.call) && node.call.call != api::CallId::CmdExecuteCommands) return true;
  }
  return false;
}

// The end of a label is no node. It shows in a group that the command buffer carries on, and that then stops.
bool mayEndLabel(const model::Tree& tree, NodeIndex commandBuffer) {
  for (NodeIndex index = commandBuffer + 1; index < tree[commandBuffer].end; ++index)
    if (tree[index].continued && tree[index].continuation == kRoot) return true;
  return false;
}

void checkEmptyCommandBuffer(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  const model::Tree& tree = model.tree();
  for (NodeIndex index = kRoot; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    if (node.kind != model::NodeKind::CommandBuffer || node.continued || node.continuation != kRoot ||
        holdsWork(tree, index) || mayEndLabel(tree, index))
      continue;
    findings.add({.node = index,
                  .message = text("A {}command buffer is {} with {}.", node.secondary ? "secondary " : "",
                                  node.secondary ? "executed" : "submitted",
                                  node.end == index + 1 ? "no commands" : "no work in it")});
    index = node.end - 1;
  }
}

}  // namespace

extern const Rule kEmptyCommandBuffer{
    .id = "empty-command-buffer",
    .category = Category::ApiUsage,
    .severity = Severity::Note,
    .problem = "A command buffer holds nothing, or only binds and state, and still costs the driver's time.",
    .advice = "Leave it out. A submit can wait for and signal semaphores and fences with no command buffer.",
    .check = checkEmptyCommandBuffer,
};

}  // namespace vkscope::plugins::insights
