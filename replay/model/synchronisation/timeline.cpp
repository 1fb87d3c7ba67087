#include "replay/model/synchronisation/timeline.h"

#include <utility>

namespace vkscope::model::sync {
namespace {

using Missing = Hazard::Missing;

void raise(std::vector<Clock::Row>& rows, const std::vector<Clock::Row>& to, DependencyId via) {
  if (rows.size() < to.size()) rows.resize(to.size());
  for (size_t row = 0; row < to.size(); ++row) {
    Clock::Mark* mark = rows[row].data();
    for (const Clock::Mark& higher : to[row]) {
      if (higher.time > mark->time) *mark = {higher.time, via == kNoDependency ? higher.via : via};
      ++mark;
    }
  }
}

void raise(Clock& clock, const Clock& to, DependencyId via = kNoDependency) {
  raise(clock.queues, to.queues, via);
  if (to.instance < clock.instance) return;
  if (std::exchange(clock.instance, to.instance) < to.instance) clock.subpasses.clear();
  raise(clock.subpasses, to.subpasses, via);
}

const Clock::Mark* markAfter(const std::vector<Clock::Row>& rows, size_t row, const Point& point) {
  const Clock::Mark* found = nullptr;
  if (row >= rows.size()) return found;
  forEachStage(point.stages, [&](size_t stage) {
    const Clock::Mark& mark = rows[row][stage];
    if (mark.time > point.time && (!found || mark.via == kNoDependency)) found = &mark;
  });
  return found;
}

const Clock::Mark* markAfter(const SharedClock& clock, const Point& point) {
  if (!clock) return nullptr;
  if (point.subpass.instance && point.subpass.instance == clock->instance)
    if (const Clock::Mark* mark = markAfter(clock->subpasses, point.subpass.index, point)) return mark;
  return markAfter(clock->queues, point.queue, point);
}

// Whether a scope that ends, or begins, at `bound` can have the point in it.
bool isWithin(const Point& point, const Point& bound) {
  return point.queue == bound.queue && (!bound.subpass.instance || bound.subpass == point.subpass);
}

}  // namespace

SharedClock join(const SharedClock& a, const SharedClock& b) {
  if (!a || !b || a == b) return a ? a : b;
  auto joined = std::make_shared<Clock>(*a);
  raise(*joined, *b);
  return joined;
}

SharedClock Source::gate(Stages stages) const {
  stages &= point.stages;
  auto gate = std::make_shared<Clock>();
  gate->instance = point.subpass.instance;
  std::vector<Clock::Row>& rows = gate->instance ? gate->subpasses : gate->queues;
  rows.resize(size_t{gate->instance ? point.subpass.index : point.queue} + 1);
  forEachStage(stages, [&](size_t stage) { rows.back()[stage].time = point.time; });

  std::vector<const Clock*> joined{nullptr};
  forEachStage(stages, [&](size_t stage) {
    const Clock* clock = waited[stage].get();
    if (std::ranges::find(joined, clock) != joined.end()) return;
    joined.push_back(clock);
    raise(*gate, *clock);
  });
  return gate;
}

void Timeline::useQueue(uint32_t queue) {
  queue_ = queue;
  if (queues_.size() <= queue) queues_.resize(size_t{queue} + 1);
}

void Timeline::beginSubpass(uint32_t index) {
  subpass_ = {static_cast<uint32_t>(instances_.size() - 1), index};
  inSubpass_ = queues_[queue_].waited;
}

DependencyId Timeline::add(Dependency dependency) {
  const auto id = static_cast<DependencyId>(dependencies_.size());
  const Stages held = dependency.destination.execution;
  dependency.to = now(held | dependency.to.stages);
  const bool repeats = id && dependencies_.back().gate == dependency.gate && dependencies_.back().to.time == now_ &&
                       dependencies_.back().destination.execution == held;
  if (dependency.gate && !repeats) {
    Waited& waited = subpass_.instance ? inSubpass_ : queues_[queue_].waited;
    std::map<SharedClock, SharedClock> raised;
    forEachStage(held, [&](size_t stage) {
      SharedClock& after = raised[waited[stage]];
      if (!after) {
        auto clock = waited[stage] ? std::make_shared<Clock>(*waited[stage]) : std::make_shared<Clock>();
        raise(*clock, *dependency.gate, id);
        after = std::move(clock);
      }
      waited[stage] = after;
    });
  }

  if (!dependency.ranged) {
    Chain& alike = queues_[queue_].byShape[dependency.shape()];
    const auto timeOf = [&](DependencyId each) { return dependencies_[each].from.time; };
    alike.insert(std::ranges::upper_bound(alike, dependency.from.time, {}, timeOf), id);
  }
  // A pipeline barrier in a subpass is found by its shape, as there may be any number of those.
  if (dependency.means == SyncMeans::SubpassDependency) instances_.back().push_back(id);
  dependencies_.push_back(std::move(dependency));
  return id;
}

bool Timeline::follow(const Point& point, const SharedClock& clock, Chain& chain) const {
  const Clock::Mark* mark = markAfter(clock, point);
  if (!mark) return false;
  for (; mark && mark->via != kNoDependency; mark = markAfter(dependencies_[mark->via].gate, point))
    chain.push_back(mark->via);
  return true;
}

bool Timeline::precedes(const Point& point, const SharedClock& clock, Chain& chain) const {
  if (follow(point, clock, chain)) return true;
  // A clock forgets the subpasses of a render pass when it learns of the next, so try the ways out of this one.
  for (const DependencyId id : instances_[point.subpass.instance]) {
    const Dependency& exit = dependencies_[id];
    if (exit.to.subpass.instance || !markAfter(exit.gate, point)) continue;
    if (!follow(exit.to, clock, chain)) continue;
    chain.push_back(id);
    return follow(point, exit.gate, chain);
  }
  return false;
}

bool Timeline::precedes(const Timed& access, const SharedClock& clock, Chain& chain) const {
  if (access.performers.empty()) return precedes(access.point, clock, chain);
  return std::ranges::any_of(access.performers,
                             [&](DependencyId id) { return precedes(dependencies_[id].to, clock, chain); });
}

Chain Timeline::candidates(const Timed& write, const Timed& later, const Chain& ranged) const {
  Chain found = ranged;
  const auto take = [&](const Chain& some) { found.insert(found.end(), some.begin(), some.end()); };
  const auto takeFrom = [&](uint32_t queue) {
    const auto timeOf = [&](DependencyId each) { return dependencies_[each].from.time; };
    for (const auto& [shape, alike] : queues_[queue].byShape) {
      const auto first = std::ranges::upper_bound(alike, write.point.time, {}, timeOf);
      if (first != alike.end()) found.insert(found.end(), {*first, alike.back()});
    }
  };
  takeFrom(write.point.queue);
  if (later.point.queue != write.point.queue) takeFrom(later.point.queue);
  for (const Timed* each : {&write, &later}) {
    take(each->performers);
    for (const DependencyId id : instances_[each->point.subpass.instance])
      if (!dependencies_[id].ranged) found.push_back(id);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  // A barrier on everything gets the credit only where none that was meant for the job does it.
  std::stable_partition(found.begin(), found.end(), [&](DependencyId id) {
    const Dependency& each = dependencies_[id];
    return each.ranged || each.flushesAll() || (each.source.accessing & each.destination.accessing) != kEveryStage;
  });
  return found;
}

// A layout transition's writes are available by themselves.
bool Timeline::makesAvailable(DependencyId id, const Timed& write) const {
  if (!write.performers.empty()) return std::ranges::find(write.performers, id) != write.performers.end();
  const Dependency& dependency = dependencies_[id];
  return write.point.time < dependency.from.time && isWithin(write.point, dependency.from) &&
         dependency.source.includes(write.point.stages & dependency.from.stages, write.mask & kWrites);
}

bool Timeline::leadsTo(DependencyId first, DependencyId second, Chain& chain) const {
  const Point& end = dependencies_[first].to;
  const Dependency& next = dependencies_[second];
  // A subpass dependency also takes up a chain that holds back the whole of its render pass.
  const bool adjoins =
      isWithin(next.from, end) && end.time < next.from.time && (end.stages & next.source.execution & next.from.stages);
  if (first != second && !adjoins && !precedes(end, next.gate, chain)) return false;
  chain.insert(chain.end(), {first, second});
  return true;
}

bool Timeline::flushes(DependencyId id, const Timed& write, const Timed& later, const SharedClock& clock,
                       Chain& chain) const {
  const Dependency& wait = dependencies_[id];
  Chain own{id};
  const bool holdsBack = wait.to.queue == later.point.queue && (wait.to.stages & later.point.stages);
  if (!wait.flushesAll() || !precedes(write, wait.gate, own) || !(holdsBack || precedes(wait.to, clock, own)))
    return false;
  chain.insert(chain.end(), own.begin(), own.end());
  return true;
}

std::optional<Missing> Timeline::missingBetween(const Timed& write, const Timed& later, const SharedClock& clock,
                                                const Chain& ranged, Chain& chain) const {
  const bool transitions = !later.performers.empty();
  // The specification runs the layout transitions of one queue in submission order.
  if (transitions && !write.performers.empty() && write.point.queue == later.point.queue) return std::nullopt;

  const Chain all = candidates(write, later, ranged);
  Chain available;
  Chain visible = later.performers;
  for (const DependencyId id : all) {
    const Dependency& each = dependencies_[id];
    if (makesAvailable(id, write)) available.push_back(id);
    if (!transitions && isWithin(later.point, each.to) && each.destination.includes(later.point.stages, later.mask))
      visible.push_back(id);
  }
  for (const DependencyId id : available)
    if (std::ranges::find(visible, id) != visible.end() && leadsTo(id, id, chain)) return std::nullopt;
  for (const DependencyId first : available) {
    for (const DependencyId second : visible)
      if (leadsTo(first, second, chain)) return std::nullopt;
    if (transitions && precedes(dependencies_[first].to, clock, chain)) return std::nullopt;
  }
  for (const DependencyId id : all)
    if (flushes(id, write, later, clock, chain)) return std::nullopt;

  Chain unused;
  const bool heldBack = std::ranges::any_of(write.performers, [&](DependencyId id) {
    return isWithin(later.point, dependencies_[id].to) && (dependencies_[id].to.stages & later.point.stages);
  });
  if (heldBack || precedes(write, clock, unused))
    return available.empty() ? Missing::Availability : Missing::Visibility;
  return write.point.queue == later.point.queue ? Missing::Execution : Missing::Semaphore;
}

}  // namespace vkscope::model::sync
