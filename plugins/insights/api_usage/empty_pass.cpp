#include <algorithm>

#include "plugins/insights/rule.h"
#include "replay/model/setters.h"
#include "replay/state/labels.h"
#include "replay/state/render_pass.h"

namespace vkscope::plugins::insights {
namespace {

bool passHoldsWork(const model::Tree& tree, NodeIndex pass) {
  for (NodeIndex index = pass + 1; index < tree[pass].end; ++index) {
    if (!tree[index].isLeaf()) continue;
    const api::CallId call = tree[index].call.call;
    if (!state::beginsRenderPass(call) && !state::beginsNextSubpass(call) && !state::endsRenderPass(call) &&
        !model::setsState(call) && !state::labelOf(tree[index].call) && call != api::CallId::CmdExecuteCommands)
      return true;
  }
  return false;
}

bool changes(const state::Attachment& attachment) {
  return attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR || attachment.resolved ||
         attachment.initialLayout != attachment.finalLayout;
}

bool hasDependencies(const Model& model, const api::Record& begin) {
  const VkRenderPassBeginInfo* info = state::beginInfoOf(begin);
  if (!info) return false;
  if (const auto* first = model.infoOf<api::CreateRenderPass>(info->renderPass)) return first->dependencyCount > 0;
  const auto* second = model.infoOf<api::CreateRenderPass2>(info->renderPass);
  return second && second->dependencyCount > 0;
}

void checkEmptyPass(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  const model::Tree& tree = model.tree();
  for (NodeIndex index = kRoot; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    if (node.pass != model::PassKind::Render || node.continued || node.continuation != kRoot ||
        passHoldsWork(tree, index))
      continue;
    const api::Record& begin = tree[index + 1].call;
    const state::RenderPass pass = state::describeRenderPass(model, begin);
    // Of a pass in several parts, it is the last that resolves.
    if (pass.subpasses.empty() || pass.resumes || pass.suspends || std::ranges::any_of(pass.attachments, changes))
      continue;

    Finding finding{.node = index, .resource = pass.attachments.empty() ? 0 : pass.attachments[0].image};
    finding.message = text("A render pass{} draws, clears and resolves nothing, and changes no layout.",
                           finding.resource ? " on " + mention(model, finding.resource) : "");
    // A replay cannot show that the order which they give is not needed.
    if (hasDependencies(model, begin)) {
      finding.message += " A barrier can stand in for its subpass dependencies.";
    } else {
      finding.fix = {engine::Skip{index}};
    }
    findings.add(std::move(finding));
  }
}

}  // namespace

extern const Rule kEmptyPass{
    .id = "empty-pass",
    .category = Category::ApiUsage,
    .problem =
        "A render pass has no draw, clear, resolve, query or barrier, and leaves every layout as it was. A tiled GPU "
        "may still load and store its attachments.",
    .advice = "Begin the pass only once there is something to draw.",
    .proof = "The pass is left out, unless it has subpass dependencies.",
    .check = checkEmptyPass,
};

}  // namespace vkscope::plugins::insights
