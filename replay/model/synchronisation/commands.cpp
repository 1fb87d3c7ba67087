#include "replay/model/synchronisation/commands.h"

#include "replay/api/structures.h"
#include "replay/model/access_order.h"
#include "replay/state/effects.h"

namespace vkscope::model::sync {
namespace {

using Role = Operation::Role;

// The table has a render pass's attachments at its two ends, with no subpasses; they are followed here instead.
bool isOwnAccess(const Model& model, const PlacedAccess& access) {
  if (!model.steps()[access.position.step].isBatch() || !singleStages(access.how.stages) || !access.how.mask)
    return false;
  const api::CallId call = model.tree()[access.position.node].call.call;
  if (state::beginsRenderPass(call) || state::endsRenderPass(call)) return access.how.use == state::Use::RateMap;
  return access.kind == state::Access::Kind::Read || access.kind == state::Access::Kind::Write;
}

// With VK_KHR_maintenance9, many resources keep their contents from one queue family to another.
bool needsOwnershipTransfers(const Model& model, Id device) {
  const VkDeviceCreateInfo* info = model.infoOf<api::CreateDevice>(device);
  return std::ranges::none_of(api::items(info->ppEnabledExtensionNames, info->enabledExtensionCount),
                              [](const char* name) { return api::textOf(name) == "VK_KHR_maintenance9"; });
}

}  // namespace

Commands::Commands(const Model& model, const AccessTable& table, Timeline& timeline, Conflicts& conflicts,
                   Orders& orders, Synchronisation& result)
    : model_(model), table_(table), timeline_(timeline), conflicts_(conflicts), orders_(orders), result_(result) {
  for (const auto& [id, usage] : table.resources())
    for (const PlacedAccess& access : usage.accesses)
      if (isOwnAccess(model, access)) accesses_.push_back(&access);
  accesses_ = inOrderOf(accesses_, model.tree().size(),
                        [](const PlacedAccess& access) { return size_t{access.position.node}; });
}

void Commands::run(const Step& batch) {
  const Tree& tree = model_.tree();
  const std::vector<Unit>& units = table_.units();
  family_ = batch.queueFamily;
  familiesOwn_ = needsOwnershipTransfers(model_, batch.device);
  for (node_ = batch.node; node_ < batch.end; ++node_) {
    if (pass_ != kNoPass && node_ >= tree[units[pass_].pass].end) pass_ = kNoPass;
    while (nextUnit_ < units.size() && units[nextUnit_].pass < node_) ++nextUnit_;
    if (nextUnit_ < units.size() && units[nextUnit_].pass == node_) pass_ = nextUnit_;
    if (tree[node_].isLeaf()) follow(tree[node_]);
  }
  // Only a damaged trace leaves one open.
  open_.reset();
  timeline_.endRenderPass();
}

void Commands::follow(const Node& node) {
  const api::Record& command = node.call;
  timeline_.tick();
  if (state::isBarrier(command.call)) {
    for (const BarrierGroup& group : barriersOf(command)) synchronise(group);
    if (open_) open_->drawn = false;
  } else if (const auto* set = command.get<api::CmdSetEvent>()) {
    Source& source = events_[api::idOf(set->event)] = timeline_.here();
    source.point.stages = sourceScope(set->stageMask).execution;
  } else if (const auto* set2 = command.get<api::CmdSetEvent2>()) {
    events_[api::idOf(set2->event)] = timeline_.here();
  } else if (state::beginsRenderPass(command.call)) {
    if (!open_) beginRenderPass(command);
  } else if (open_ && state::beginsNextSubpass(command.call)) {
    if (open_->subpass() + 1 == open_->subpasses.uses.size()) return;
    endSubpass();
    beginSubpass();
  } else if (open_ && state::endsRenderPass(command.call)) {
    // A pass that is suspended goes on, and its node with it.
    if (pass_ == kNoPass || node_ + 1 == model_.tree()[table_.units()[pass_].pass].end) endRenderPass();
  }

  std::vector<Touch> touches;
  addAccesses(touches);
  if (pass_ != kNoPass && node.kind != NodeKind::Call && touches.empty() && !open_)
    orders_.note(
        pass_, node.kind == NodeKind::Dispatch ? VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT : VK_PIPELINE_STAGE_2_COPY_BIT);
  if (open_ && (node.kind == NodeKind::Draw || command.call == api::CallId::CmdClearAttachments)) addDrawing(touches);
  if (!touches.empty()) conflicts_.run(std::move(touches));
}

void Commands::addAccesses(std::vector<Touch>& touches) {
  for (; nextAccess_ < accesses_.size() && accesses_[nextAccess_]->position.node <= node_; ++nextAccess_) {
    const PlacedAccess& access = *accesses_[nextAccess_];
    const state::How& how = access.how;
    const Footprint footprint = footprintOf(model_, access);
    forEachStage(singleStages(how.stages), [&](size_t stage) {
      Touch& touch = touches.emplace_back(touchOf(Role::Command, footprint, Stages{1} << stage, how.mask));
      touch.unproven = how.unproven;
      touch.input = how.use == state::Use::Input;
    });
  }
}

void Commands::synchronise(const BarrierGroup& group) {
  // An event that the host set, or that was set before the trace, waits for nothing in it.
  const Source unset{timeline_.now(0)};
  const Source here = timeline_.here();
  std::vector<const Source*> sources;
  if (group.events.empty()) sources.push_back(&here);
  for (const Id event : group.events) sources.push_back(events_.contains(event) ? &events_[event] : &unset);
  std::map<std::pair<const Source*, Stages>, SharedClock> gates;
  const auto gateOf = [&](const Source* source, Stages stages) {
    SharedClock& gate = gates[{source, stages}];
    return gate ? gate : gate = source->gate(stages);
  };

  std::vector<Touch> transitions;
  std::vector<std::pair<Footprint, DependencyId>> ranged;
  for (const Barrier& barrier : group.barriers) {
    const Footprint footprint{model_.findResource(barrier.resource), barrier.bytes, barrier.range};
    const bool releases = barrier.changesOwner() && barrier.sourceFamily == family_;
    const bool acquires = barrier.changesOwner() && !releases;
    Chain made;
    for (const Source* source : sources) {
      Dependency dependency{node_,
                            group.events.empty() ? SyncMeans::Barrier : SyncMeans::Event,
                            barrier.source,
                            barrier.destination,
                            source->point,
                            gateOf(source, barrier.source.execution),
                            barrier.resource != 0,
                            acquires};
      // Each half of a transfer of ownership ignores the masks of the other.
      if (acquires) dependency.source.accesses = 0;
      if (releases) dependency.destination.accesses = 0;
      if (releases) dependency.to.stages = kEveryStage;
      made.push_back(timeline_.add(std::move(dependency)));
      if (footprint.resource) ranged.emplace_back(footprint, made.back());
    }
    result_.guards[node_].changesResources |= barrier.changesLayout || barrier.changesOwner();
    if (!barrier.changesLayout || !footprint.resource) continue;
    transitions.push_back(transitionOf(footprint, std::move(made)));
    if (acquires) transitions.back().clock = gateOf(&here, kEveryStage);
  }
  // A transition can rely only on its own barrier and on earlier calls; what follows can rely on any of this call's.
  conflicts_.run(std::move(transitions));
  for (const auto& [footprint, dependency] : ranged) conflicts_.cover(footprint, dependency);
}

Touch Commands::touchOf(Role role, const Footprint& footprint, Stages stages, Accesses mask) {
  Touch touch{{timeline_.now(stages), mask}, role, node_, pass_};
  touch.footprint = footprint;
  const Resource& resource = *footprint.resource;
  const VkSharingMode sharing = resource.buffer ? resource.buffer->sharingMode : resource.image->sharingMode;
  if (familiesOwn_ && sharing == VK_SHARING_MODE_EXCLUSIVE) touch.family = family_;
  if (!stages) return touch;
  touch.clock = timeline_.clockOf(stages);
  if (pass_ != kNoPass) orders_.note(pass_, stages);
  return touch;
}

Touch Commands::transitionOf(const Footprint& footprint, Chain performers) {
  Touch touch = touchOf(Role::Transition, footprint, 0, 0);
  for (const DependencyId id : performers) touch.clock = join(touch.clock, timeline_.dependencies()[id].gate);
  touch.performers = std::move(performers);
  return touch;
}

}  // namespace vkscope::model::sync
