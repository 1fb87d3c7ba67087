#include "replay/model/synchronisation.h"

#include "replay/model/synchronisation/queues.h"

namespace vkscope::model {
namespace {

// Gives an operation that is in no pass to one near it.
class NearestPasses {
 public:
  explicit NearestPasses(const AccessTable& table) : units_(table.units()) {
    for (uint32_t index = 0; index < units_.size(); ++index) {
      if (units_[index].pass == kRoot) continue;
      all_.push_back(index);
      for (const Unit::Use& use : units_[index].uses) users_[use.resource->id].push_back(index);
    }
  }

  void place(Hazard& hazard) {
    if (hazard.from == kNoPass) hazard.from = before(users_[hazard.first.resource], hazard.first.command);
    const bool presents = hazard.second.role == Operation::Role::Presentation;
    if (hazard.to == kNoPass && !presents) hazard.to = after(users_[hazard.second.resource], hazard.second.command);
    if (hazard.to == kNoPass) hazard.to = hazard.from;
    if (hazard.to == kNoPass) hazard.to = after(all_, hazard.second.command);
    if (hazard.to == kNoPass) hazard.to = before(all_, hazard.second.command);
    if (hazard.from == kNoPass) hazard.from = hazard.to;
  }

 private:
  using Passes = std::vector<uint32_t>;

  Passes::const_iterator firstAfter(const Passes& passes, NodeIndex node) const {
    return std::ranges::upper_bound(passes, node, {}, [&](uint32_t each) { return units_[each].pass; });
  }
  uint32_t before(const Passes& passes, NodeIndex node) const {
    const auto next = firstAfter(passes, node);
    return next == passes.begin() ? kNoPass : *(next - 1);
  }
  uint32_t after(const Passes& passes, NodeIndex node) const {
    const auto next = firstAfter(passes, node);
    return next == passes.end() ? kNoPass : *next;
  }

  const std::vector<Unit>& units_;
  Passes all_;
  std::unordered_map<Id, Passes> users_;
};

}  // namespace

Synchronisation findSynchronisation(const Model& model, const AccessTable& table) {
  Synchronisation result;
  sync::Timeline timeline;
  sync::Conflicts conflicts(table, timeline, result);
  sync::Orders orders(timeline);
  sync::Commands commands(model, table, timeline, conflicts, orders, result);
  sync::Queues queues(model, timeline, conflicts, commands);
  queues.run();

  NearestPasses nearest(table);
  for (size_t i = 0; i < result.hazards.size(); ++i) {
    Hazard& hazard = result.hazards[i];
    nearest.place(hazard);
    const auto [first, second] = conflicts.times()[i];
    if (!hazard.possible() && hazard.missing != Hazard::Missing::Ownership && queues.couldPollBetween(first, second))
      hazard.doubt = Hazard::Doubt::Polled;
  }
  result.orders = orders.take();
  std::erase_if(result.orders, [&](const Order& order) { return conflicts.feeds(order.from, order.to); });
  for (const sync::Dependency& dependency : timeline.dependencies()) {
    Guard& guard = result.guards[dependency.call];
    guard.means = dependency.means;
    guard.sourceStages |= dependency.source.given;
    guard.destinationStages |= dependency.destination.given;
  }
  return result;
}

}  // namespace vkscope::model
