#include <algorithm>
#include <cstring>

#include "plugins/insights/bandwidth/image_history.h"
#include "plugins/insights/bandwidth/render_passes.h"
#include "replay/model/setters.h"
#include "replay/state/effects.h"
#include "replay/state/labels.h"

namespace vkscope::plugins::insights {
namespace {

bool hasAttachment(const PassInstance& pass, Id image) {
  return std::ranges::count(pass.attachments, image, &state::Attachment::image) > 0;
}

bool haveSameTargets(const PassInstance& a, const PassInstance& b) {
  const auto same = [](const state::Attachment& x, const state::Attachment& y) {
    return x.image == y.image && std::memcmp(&x.range, &y.range, sizeof x.range) == 0 && x.written == y.written;
  };
  const state::Subpass& x = a.subpasses[0];
  const state::Subpass& y = b.subpasses[0];
  return a.subpasses.size() == 1 && b.subpasses.size() == 1 && std::memcmp(&a.area, &b.area, sizeof a.area) == 0 &&
         a.layers == b.layers && x.viewMask == y.viewMask && x.colors == y.colors && x.resolves == y.resolves &&
         x.depth == y.depth && x.stencil == y.stencil && a.formats == b.formats &&
         std::ranges::equal(a.attachments, b.attachments, same);
}

// What the first stores and the second loads. Zero also when the second needs anything else of its own ops.
uint64_t bytesHandedOn(const Model& model, const PassInstance& first, const PassInstance& second) {
  uint64_t bytes = 0;
  for (size_t index = 0; index < second.attachments.size(); ++index) {
    const state::Attachment& attachment = second.attachments[index];
    const bool stored = first.attachments[index].storeOp == VK_ATTACHMENT_STORE_OP_STORE;
    if (attachment.written && attachment.storeOp == VK_ATTACHMENT_STORE_OP_NONE) return 0;
    if (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_DONT_CARE) continue;
    if (attachment.loadOp != VK_ATTACHMENT_LOAD_OP_LOAD || attachment.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED ||
        (!stored && attachment.written))
      return 0;
    bytes += bytesOf(model, second, attachment) * (stored && attachment.written ? 2 : 1);
  }
  return bytes;
}

// A shader that reads an attachment needs the pass before it to have ended.
bool shadersReachAttachments(const Analysis& analysis, const PassInstance& pass) {
  return std::ranges::any_of(pass.attachments, [&](const state::Attachment& attachment) {
    const auto all = accessesOf(analysis, attachment.image);
    const auto next = std::ranges::upper_bound(all, pass.begin, {}, &model::PlacedAccess::position);
    return next != all.end() && next->position < pass.end;
  });
}

// Passes that could be one, and what they use beside their attachments.
class Run {
 public:
  Run(const Analysis& analysis, const PassInstance& first) : analysis_(&analysis) { add(first); }

  bool extend(const PassInstance& next) {
    const PassInstance& last = *passes_.back();
    if (next.unit != last.unit + 1 || next.begin.step != last.end.step || !haveSameTargets(last, next)) return false;
    const uint64_t bytes = bytesHandedOn(analysis_->model(), last, next);
    if (!bytes || !canJoin(last) || !canJoin(next) || !next.acts || conflictsWith(next) || !isGapEmpty(last, next))
      return false;
    bytes_ += bytes;
    add(next);
    return true;
  }

  void report(Findings& findings) const {
    if (passes_.size() < 2) return;
    const Model& model = analysis_->model();
    const PassInstance& first = *passes_[0];
    Finding finding{
        .node = passes_[1]->node, .resource = first.attachments[0].image, .savedBytes = bytes_, .estimated = true};
    for (size_t i = 0; i < passes_.size(); ++i) {
      if (i != 1) finding.relatedNodes.push_back(passes_[i]->node);
      if (i > 0) finding.fix.emplace_back(engine::MergePasses{passes_[i - 1]->node, passes_[i]->node});
    }
    finding.message = text("{} loads {} where the pass before it left off, with the same attachments and area.",
                           thePass(model, finding.node), mention(model, finding.resource));
    if (passes_.size() > 2) finding.message += text(" In all, {} passes in a row could be one.", passes_.size());
    if (spansCommandBuffers()) {
      finding.severity = Severity::Note;
      finding.message +=
          " They are in different command buffers, so one would suspend the pass and the next resume it.";
    }
    findings.add(std::move(finding));
  }

 private:
  const model::Unit& unitOf(const PassInstance& pass) const { return analysis_->accesses().units()[pass.unit]; }

  void add(const PassInstance& pass) {
    passes_.push_back(&pass);
    for (const model::Unit::Use& use : unitOf(pass).uses)
      if (!hasAttachment(pass, use.resource->id)) written_[use.resource->id] |= use.writes;
  }

  bool canJoin(const PassInstance& pass) const {
    const auto clears = [](const state::Attachment& each) { return each.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR; };
    return (pass.acts || std::ranges::any_of(pass.attachments, clears)) && !unitOf(pass).opaque &&
           !shadersReachAttachments(*analysis_, pass);
  }

  bool conflictsWith(const PassInstance& next) const {
    return std::ranges::any_of(unitOf(next).uses, [&](const model::Unit::Use& use) {
      const auto found = written_.find(use.resource->id);
      return found != written_.end() && (found->second || use.writes);
    });
  }

  // Of all but state, and barriers that could come before the run.
  bool isGapEmpty(const PassInstance& last, const PassInstance& next) const {
    const model::Tree& tree = analysis_->model().tree();
    for (NodeIndex node = last.end.node + 1; node < next.begin.node; ++node) {
      const api::Record& command = tree[node].call;
      if (!tree[node].isLeaf() || model::setsState(command.call) || state::labelOf(command)) continue;
      if (command.call != api::CallId::CmdPipelineBarrier && command.call != api::CallId::CmdPipelineBarrier2)
        return false;
      bool movable = true;
      state::forEachImageBarrier(command, [&](const auto& barrier) {
        const Id image = api::idOf(barrier.image);
        movable &= barrier.srcQueueFamilyIndex == barrier.dstQueueFamilyIndex &&
                   (barrier.oldLayout == barrier.newLayout || !written_.contains(image)) &&
                   (barrier.oldLayout != VK_IMAGE_LAYOUT_UNDEFINED || !hasAttachment(next, image));
      });
      if (!movable) return false;
    }
    return true;
  }

  bool spansCommandBuffers() const {
    const model::Tree& tree = analysis_->model().tree();
    const auto bufferOf = [&](NodeIndex node) { return enclosing(tree, node, model::NodeKind::CommandBuffer); };
    return bufferOf(passes_.front()->node) != bufferOf(passes_.back()->node);
  }

  const Analysis* analysis_;
  std::vector<const PassInstance*> passes_;
  std::unordered_map<Id, bool> written_;
  uint64_t bytes_ = 0;
};

void checkMergeablePasses(const Analysis& analysis, Findings& findings) {
  const std::vector<PassInstance>& passes = analysis.derived<RenderPasses>().all();
  for (size_t next = 0; next < passes.size();) {
    Run run(analysis, passes[next++]);
    while (next < passes.size() && run.extend(passes[next])) ++next;
    run.report(findings);
  }
}

}  // namespace

extern const Rule kMergeablePasses{
    .id = "mergeable-passes",
    .category = Category::Bandwidth,
    .gpus = Gpus::Tiled,
    .problem =
        "A render pass stores its attachments, and the next loads the same ones over the same area. Neither reads what "
        "the other writes in any other way.",
    .advice = "Record their draws in one render pass, and move the barriers between them before it.",
    .proof = "The later passes' commands go on in the first.",
    .check = checkMergeablePasses,
};

}  // namespace vkscope::plugins::insights
