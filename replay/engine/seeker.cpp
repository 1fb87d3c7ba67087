#include "replay/engine/seeker.h"

#include <utility>

#include "replay/engine/probe.h"

namespace vkscope::engine {

using model::kRoot;
using model::kUnwritten;
using model::Unit;
using model::Version;

void Seeker::forget() {
  known_ = false;
  replayedTo_.reset();
}

uint64_t Seeker::replayEverything(const model::Position& stop) {
  if (replayedTo_ == stop) return 0;
  forget();
  replayer_.run({stop});
  replayedTo_ = stop;
  return std::ranges::count_if(table_.units(),
                               [&](const Unit& unit) { return unit.pass != kRoot && unit.start() <= stop; });
}

uint64_t Seeker::seek(const model::Resource& resource, const model::Position& stop) {
  if (replayedTo_ == stop) return 0;
  Held wanted{table_.versionAt(resource.id, stop)};
  if (wanted.version != kUnwritten) {
    const Unit& last = table_.units()[wanted.version];
    if (last.pass != kRoot && last.step == stop.step && stop.node + 1 < model_.tree()[last.pass].end)
      wanted.cut = stop.node;
  }
  if (!known_) held_.clear();
  const std::optional<std::set<Version>> units =
      table_.resources().at(resource.id).aliased ? std::nullopt : slice(&resource, wanted);
  if (!units) return replayEverything(stop);

  const uint64_t passes = runAll(*units, [&](Version version) {
    const bool isCut = version == wanted.version && wanted.cut != kRoot;
    isCut ? run(version, wanted.cut, wanted.cut) : run(version, kRoot);
  });
  bring(resource, wanted);
  return passes;
}

uint64_t Seeker::rerun(model::NodeIndex node, std::optional<model::NodeIndex> stop, const Changes& changes) {
  return rerunAs(kChanged, node, stop, changes);
}

uint64_t Seeker::rerunBlind(model::NodeIndex node, const Changes& changes) {
  return rerunAs(kBlind, node, std::nullopt, changes);
}

uint64_t Seeker::rerunAs(model::NodeIndex cut, model::NodeIndex node, std::optional<model::NodeIndex> stop,
                         const Changes& changes) {
  const auto unit = std::ranges::find_if(table_.units(), [&](const Unit& each) {
    return each.pass != kRoot && each.pass <= node && node < model_.tree()[each.pass].end;
  });
  if (unit == table_.units().end()) fail(ErrorCode::InvalidParams, "{} is in no pass", model_.tree().path(node));
  const auto wanted = static_cast<Version>(unit - table_.units().begin());
  if (!known_) held_.clear();
  if (const std::optional<std::set<Version>> units = slice(nullptr, {wanted, cut}))
    return runAll(*units,
                  [&](Version version) { version == wanted ? run(version, cut, stop, changes) : run(version, kRoot); });

  const uint64_t passes = replayEverything({unit->step, unit->pass - 1});
  forget();
  record(*unit, stop, changes);
  return passes + 1;
}

uint64_t Seeker::runAll(const std::set<Version>& units, const std::function<void(Version)>& runOne) {
  if (!known_) {
    replayer_.restart(0);
    updatedTo_ = 0;
  }
  replayedTo_.reset();
  known_ = true;
  uint64_t passes = 0;
  size_t done = 0;
  for (const Version version : units) {
    if (activity_.cancel) fail(ErrorCode::Cancelled, "cancelled");
    known_ = false;  // If it fails half way.
    runOne(version);
    known_ = true;
    passes += table_.units()[version].pass != kRoot ? 1 : 0;
    activity_.fraction = static_cast<double>(++done) / static_cast<double>(units.size());
    ++activity_.heartbeat;
  }
  return passes;
}

// Nothing when some unit that is needed is opaque.
std::optional<std::set<Version>> Seeker::slice(const model::Resource* resource, Held wanted) {
  for (std::set<api::Id> distrusted;;) {
    checkpoints_.unpinAll();
    std::set<Version> units;
    std::set<const model::Resource*> reliedOn;
    if (!gather(resource, wanted, distrusted, units, reliedOn)) return std::nullopt;

    // A version that is on the device now may be overwritten by an earlier unit before it is needed.
    const size_t before = distrusted.size();
    for (const Version version : units) {
      for (const Unit::Use& use : table_.units()[version].uses) {
        const Version present = held_[use.resource->id].version;
        if (version > present || !reliedOn.erase(use.resource)) continue;
        if (!checkpoints_.save(*use.resource, present, Checkpoints::Wish::Needed)) distrusted.insert(use.resource->id);
      }
    }
    if (distrusted.size() == before) return units;
  }
}

bool Seeker::gather(const model::Resource* resource, Held wanted, const std::set<api::Id>& distrusted,
                    std::set<Version>& units, std::set<const model::Resource*>& reliedOn) {
  for (std::vector<std::pair<const model::Resource*, Held>> needs{{resource, wanted}}; !needs.empty();) {
    const auto [needed, held] = needs.back();
    needs.pop_back();
    if (held.version == kUnwritten) continue;
    if (needed && held_[needed->id] == held && !distrusted.contains(needed->id)) {
      reliedOn.insert(needed);
    } else if (held.cut == kRoot && checkpoints_.has({needed->id, held.version})) {
      checkpoints_.pin({needed->id, held.version});
    } else if (units.insert(held.version).second) {
      const Unit& unit = table_.units()[held.version];
      if (unit.opaque) return false;
      for (const Unit::Use& use : unit.uses)
        if (needsContents(unit, use, held.cut)) needs.emplace_back(use.resource, Held{use.before});
    }
  }
  return true;
}

// A render pass clears as it begins. Any other pass that is cut short may stop before its clear.
bool Seeker::needsContents(const Unit& unit, const Unit::Use& use, model::NodeIndex cut) const {
  if (cut == kBlind && use.writes && use.resource->image) return false;
  return use.needsContents || (cut != kRoot && model_.tree()[unit.pass].pass != model::PassKind::Render);
}

void Seeker::run(Version version, model::NodeIndex cut, std::optional<model::NodeIndex> stop, const Changes& changes) {
  const Unit& unit = table_.units()[version];
  const model::Step& step = model_.steps()[unit.step];
  // Whoever stops in one pass twice is stepping through it, and will want what it starts from again.
  const bool isStepping = cut != kRoot && std::exchange(lastCut_, version) == version;
  for (const Unit::Use& use : unit.uses) {
    const bool needed = needsContents(unit, use, cut);
    if (needed) bring(*use.resource, {use.before});
    if (use.writes)
      saveBeforeLoss(*use.resource, needed && isStepping ? Checkpoints::Wish::Needed : Checkpoints::Wish::InPassing);
  }
  if (unit.pass != kRoot) checkpoints_.countPass();
  if (step.isBatch()) updateDescriptors(unit.step);
  record(unit, stop, changes);
  if (!step.isBatch()) replayer_.apply(step);
  for (const Unit::Use& use : unit.uses)
    if (use.writes) held_[use.resource->id] = {version, cut};
}

// The barriers between passes are left out, so each image is put straight into the layouts that the unit expects.
void Seeker::record(const Unit& unit, std::optional<model::NodeIndex> stop, const Changes& changes) {
  const model::Step& step = model_.steps()[unit.step];
  const BatchContext context = replayer_.contextOf(step.device);
  if (changes.probe) changes.probe->beforeBatch(context, step);
  context.device.transfer->run([&](VkCommandBuffer commands) {
    for (const Unit::Use& use : unit.uses)
      if (use.layouts) changeLayouts(context, *use.resource, *use.layouts, commands);
    if (step.isBatch()) recordPass(context, step, unit.pass, stop, commands, changes);
  });
  if (changes.probe) changes.probe->afterBatch(context, step);
}

void Seeker::bring(const model::Resource& resource, Held wanted) {
  if (held_[resource.id] == wanted) return;
  checkpoints_.pin({resource.id, wanted.version});
  saveBeforeLoss(resource);
  if (wanted.version == kUnwritten) {
    replayer_.erase(resource);
  } else {
    checkpoints_.restore(resource, wanted.version);
  }
  held_[resource.id] = wanted;
}

// What the host wrote is in the trace, and costs little to write again.
void Seeker::saveBeforeLoss(const model::Resource& resource, Checkpoints::Wish wish) {
  const Held held = held_[resource.id];
  if (held.version != kUnwritten && held.cut == kRoot && table_.units()[held.version].pass != kRoot)
    checkpoints_.save(resource, held.version, wish);
}

// An update cannot be undone, so going back past one means making them all again.
void Seeker::updateDescriptors(size_t step) {
  const std::span<const model::Step> steps = model_.steps();
  const auto updates = [](const model::Step& each) {
    return !each.isBatch() && each.record.call == api::CallId::UpdateDescriptorSets;
  };
  if (step < updatedTo_ && std::ranges::any_of(steps.subspan(step, updatedTo_ - step), updates)) updatedTo_ = 0;
  for (; updatedTo_ < step; ++updatedTo_)
    if (updates(steps[updatedTo_])) replayer_.apply(steps[updatedTo_]);
}

}  // namespace vkscope::engine
