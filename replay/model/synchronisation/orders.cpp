#include "replay/model/synchronisation/orders.h"

#include <utility>

namespace vkscope::model::sync {

void Orders::note(uint32_t pass, Stages stages) {
  if (pass != open_.index) {
    close();
    open_ = {pass, timeline_.now(0)};
  }
  open_.point.stages |= stages;
  open_.point.subpass = timeline_.now(0).subpass;
  const SharedClock& clock = timeline_.clockOf(stages);
  if (joined_.insert(clock).second) open_.clock = join(open_.clock, clock);
}

std::set<size_t> Orders::latestBefore(const Pass& pass) {
  std::set<size_t> latest;
  for (uint32_t queue = 0; pass.clock && queue < pass.clock->queues.size(); ++queue) {
    forEachStage(kEveryStage, [&, &byStage = queues_[queue].byStage](size_t stage) {
      const auto after = std::ranges::lower_bound(byStage[stage], pass.clock->queues[queue][stage].time, {},
                                                  [&](size_t each) { return passes_[each].point.time; });
      if (after != byStage[stage].begin()) latest.insert(*(after - 1));
    });
  }
  // A subpass dependency may wait for it alone.
  if (const auto rendering = queues_[pass.point.queue].lastRendering) latest.insert(*rendering);
  return latest;
}

void Orders::close() {
  joined_.clear();
  const Pass pass = std::exchange(open_, {});
  if (pass.index == kNoPass) return;
  Queue& queue = queues_[pass.point.queue];

  std::map<size_t, DependencyId> waited;
  for (const size_t earlier : latestBefore(pass))
    if (Chain chain; timeline_.precedes(passes_[earlier].point, pass.clock, chain) && !chain.empty())
      waited[earlier] = chain[0];
  for (const auto& each : waited) {
    const Pass& earlier = passes_[each.first];
    Chain unused;
    const auto waitsToo = [&](size_t other) { return timeline_.precedes(earlier.point, passes_[other].clock, unused); };
    if ((queue.last && waitsToo(*queue.last)) || std::ranges::any_of(waited, [&](const auto& other) {
          return other.first > each.first && waitsToo(other.first);
        }))
      continue;
    const Dependency& by = timeline_.dependencies()[each.second];
    orders_.push_back({earlier.index, pass.index, by.call, by.means, by.source.given, by.destination.given});
  }

  forEachStage(pass.point.stages, [&](size_t stage) { queue.byStage[stage].push_back(passes_.size()); });
  queue.last = passes_.size();
  if (pass.point.subpass.instance) queue.lastRendering = passes_.size();
  passes_.push_back(pass);
}

std::vector<Order> Orders::take() {
  close();
  return std::move(orders_);
}

}  // namespace vkscope::model::sync
