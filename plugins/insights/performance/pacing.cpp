#include "plugins/insights/performance/pacing.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "replay/api/structures.h"
#include "replay/state/submit.h"

namespace vkscope::plugins::insights {
namespace {

using model::NodeKind;

Id fenceOf(const api::Record& submit) {
  const auto* first = submit.get<api::QueueSubmit>();
  return api::idOf(first ? first->fence : submit.as<api::QueueSubmit2>().fence);
}

std::set<NodeIndex> findSteadyFrames(const model::Tree& tree) {
  std::set<NodeIndex> frames;
  bool settling = false;
  for (const NodeIndex frame : tree.children(kRoot)) {
    if (tree[frame].kind != NodeKind::Frame) continue;
    bool resizes = false;
    for (NodeIndex node = frame; node < tree[frame].end; ++node)
      resizes |= tree[node].call.call == api::CallId::CreateSwapchainKHR;
    const bool first = tree[frame].number == 1;
    if (!std::exchange(settling, resizes && !first) && !resizes && !first) frames.insert(frame);
  }
  return frames;
}

// Follows the host's calls in order, and knows which submit each fence and timeline value stands for.
class Waits {
 public:
  Waits(const Model& model, Pacing& pacing) : model_(model), pacing_(pacing) {
    for (const Pacing::Submit& submit : pacing.submits) lastFed_[submit.queue] = kRoot;
  }

  void submit(const Pacing::Submit& submit) {
    const model::Node& node = model_.tree()[submit.node];
    if (node.end > submit.node + 1) lastFed_[submit.queue] = submit.node;
    if (node.continuation != kRoot) return;
    fences_[fenceOf(node.call)] = &submit;
    // What a batch signals says nothing of the work in later ones.
    const std::vector<state::Batch> batches = state::batchesOf(model_, node.call);
    bool isLast = true;
    for (const state::Batch& batch : std::views::reverse(batches)) {
      for (const state::Batch::Point& signal : batch.signals)
        if (signal.timeline) values_[signal.semaphore][signal.value] = isLast ? &submit : nullptr;
      isLast &= batch.commandBuffers.empty();
    }
  }

  // With a timeout of zero the program only asks, and of a wait for any of several the trace does not say which came.
  void follow(NodeIndex node, const api::Record& call) {
    if (const auto* fences = call.get<api::WaitForFences>()) {
      if (!fences->timeout || (!fences->waitAll && fences->fenceCount > 1)) return;
      for (VkFence fence : api::items(fences->pFences, fences->fenceCount)) waitFor(fences_[api::idOf(fence)], node);
    } else if (const auto* values = call.get<api::WaitSemaphores>()) {
      const VkSemaphoreWaitInfo& info = *values->pWaitInfo;
      if (!values->timeout || ((info.flags & VK_SEMAPHORE_WAIT_ANY_BIT) && info.semaphoreCount > 1)) return;
      for (uint32_t i = 0; i < info.semaphoreCount; ++i) {
        const auto& signals = values_[api::idOf(info.pSemaphores[i])];
        if (const auto found = signals.find(info.pValues[i]); found != signals.end()) waitFor(found->second, node);
      }
    } else if (call.call == api::CallId::QueueWaitIdle || call.call == api::CallId::DeviceWaitIdle) {
      const Id subject = api::firstHandleOf(call);
      for (const auto& [queue, last] : lastFed_)
        if (queue == subject || api::firstHandleOf(model_.find(queue)->creation) == subject)
          pacing_.drains.push_back({node, queue});
    }
  }

 private:
  void waitFor(const Pacing::Submit* submit, NodeIndex call) {
    if (submit && submit->node >= lastFed_[submit->queue]) pacing_.drains.push_back({call, submit->queue});
  }

  const Model& model_;
  Pacing& pacing_;
  std::map<Id, NodeIndex> lastFed_;  // By queue: its last submit of a command buffer.
  std::map<Id, const Pacing::Submit*> fences_;
  std::map<Id, std::map<uint64_t, const Pacing::Submit*>> values_;
};

Pacing::Submit describeSubmit(const Model& model, NodeIndex node) {
  const model::Tree& tree = model.tree();
  const api::Record& call = tree[node].call;
  Pacing::Submit submit{.node = node, .frame = frameAround(tree, node), .queue = api::firstHandleOf(call)};
  submit.signals = fenceOf(call) || std::ranges::any_of(state::batchesOf(model, call),
                                                        [](const state::Batch& each) { return !each.signals.empty(); });
  for (NodeIndex inner = node; inner < tree[node].end; ++inner) {
    const NodeKind kind = tree[inner].kind;
    submit.works |= kind == NodeKind::Pass;
    submit.shades |= kind == NodeKind::Draw || kind == NodeKind::Dispatch;
    if (tree[inner].isLeaf() && kind != NodeKind::Call) ++submit.commands;
  }
  return submit;
}

}  // namespace

Pacing::Pacing(const Analysis& analysis) : steadyFrames(findSteadyFrames(analysis.model().tree())) {
  const model::Tree& tree = analysis.model().tree();
  for (NodeIndex node = kRoot; node < tree.size(); ++node)
    if (tree[node].kind == NodeKind::Submit) submits.push_back(describeSubmit(analysis.model(), node));

  Waits waits(analysis.model(), *this);
  auto next = submits.begin();
  for (NodeIndex node = kRoot; node < tree.size(); ++node) {
    if (tree[node].kind == NodeKind::Call) waits.follow(node, tree[node].call);
    if (tree[node].kind == NodeKind::Submit) waits.submit(*next++);
  }
}

}  // namespace vkscope::plugins::insights
