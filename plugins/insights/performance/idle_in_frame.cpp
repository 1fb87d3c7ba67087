#include <algorithm>

#include "plugins/insights/performance/pacing.h"

namespace vkscope::plugins::insights {
namespace {

// What one frame gives one queue.
struct Fed {
  std::vector<NodeIndex> submits;
  bool shades = false;
};

void checkIdleInFrame(const Analysis& analysis, Findings& findings) {
  const model::Tree& tree = analysis.model().tree();
  const auto& pacing = analysis.derived<Pacing>();
  std::map<std::pair<NodeIndex, Id>, Fed> fed;
  for (const Pacing::Submit& submit : pacing.submits) {
    if (!submit.works || !pacing.isSteady(submit.frame)) continue;
    Fed& queue = fed[{submit.frame, submit.queue}];
    queue.submits.push_back(submit.node);
    queue.shades |= submit.shades;
  }

  std::set<NodeIndex> awaited;
  NodeIndex reported = kRoot;
  for (const Pacing::Drain& drain : pacing.drains) {
    const auto queue = fed.find({frameAround(tree, drain.call), drain.queue});
    // A queue that only copies is as a rule a loading thread's, which no frame waits for.
    if (queue == fed.end() || !queue->second.shades) continue;
    const std::vector<NodeIndex>& submits = queue->second.submits;
    const auto next = std::ranges::upper_bound(submits, drain.call);
    if (next == submits.begin() || next == submits.end()) continue;
    if (!awaited.insert(*(next - 1)).second || drain.call == reported) continue;
    reported = drain.call;
    findings.add(
        {.node = drain.call,
         .message = text("{} waits until the queue has run dry, and then the same frame gives it more work. The "
                         "CPU stands idle during the wait, and the GPU after it.",
                         api::nameOf(tree[drain.call].call)),
         .relatedNodes = {*(next - 1), *next}});
  }
}

}  // namespace

extern const Rule kIdleInFrame{
    .id = "idle-in-frame",
    .category = Category::Performance,
    .problem =
        "The program waits for all of a queue's work between two submits of one frame. The first frame, and "
        "those around a new swapchain, are not judged.",
    .advice = "Order the work with a barrier or a semaphore, and read results back a frame or two later.",
    .check = checkIdleInFrame,
};

}  // namespace vkscope::plugins::insights
