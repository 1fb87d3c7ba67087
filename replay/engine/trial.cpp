#include "replay/engine/trial.h"

#include <cmath>

#include "replay/engine/probe.h"

namespace vkscope::engine {

Trial::Trial(const model::Model& model, const model::AccessTable& table, Replayer& replayer)
    : model_(model), table_(table), replayer_(replayer) {
  for (const auto& [id, usage] : table.resources()) {
    const model::Resource& resource = *model.findResource(id);
    if (!model.counts().frames || resource.destroyed != model::kRoot) continue;
    if (state::RangeSet written = writtenByDevice(model, resource, usage.accesses); !written.empty())
      carried_[id] = std::move(written);
  }
}

void Trial::run(Replayer::Run run, const std::set<api::Id>& neededEarly, const std::vector<Look>& looks,
                std::span<const size_t> chosen, const Sink& sink) {
  std::multimap<size_t, size_t> bySteps;
  std::multimap<EditedTrace::Gap, size_t> byGaps;
  for (const size_t look : chosen) {
    if (const std::optional<EditedTrace::Gap>& gap = looks[look].gap) {
      byGaps.emplace(*gap, look);
    } else {
      bySteps.emplace(looks[look].step, look);
    }
  }

  const size_t laps = carried_.empty() ? 1 : 2;
  size_t lap = 0;
  bool going = true;
  const auto take = [&](const auto& range) {
    for (auto each = range.first; each != range.second && going; ++each) {
      const Look& look = looks[each->second];
      const model::Resource* resource = model_.findResource(look.resource);
      const api::Id device = resource ? resource->device : model_.steps()[look.step].device;
      going = sink(each->second, lap, read(replayer_.contextOf(device), look));
    }
  };
  run.changes.atGap = [&](Recording& recording, EditedTrace::Gap gap) {
    if (!going || !byGaps.contains(gap)) return;
    if (recording.runSoFar()) return take(byGaps.equal_range(gap));
    for (auto [each, end] = byGaps.equal_range(gap); each != end && going; ++each) going = sink(each->second, lap, {});
  };
  run.takeStep = [&](size_t index) {
    const model::Step& step = model_.steps()[index];
    if (index == 0 && lap == 0) restoreEarly(model_, table_, replayer_, neededEarly);
    // The next lap uses that memory's resources again.
    return !going || (step.record.get<api::FreeMemory>() && lap + 1 < laps) || (lap > 0 && carryOver(step));
  };
  run.afterStep = [&](size_t index) { take(bySteps.equal_range(index)); };

  const std::pair share(run.progressFrom, run.progressTo);
  for (; lap < laps && going; ++lap) {
    run.repeats = lap > 0;
    run.progressFrom = std::lerp(share.first, share.second, static_cast<double>(lap) / static_cast<double>(laps));
    run.progressTo = std::lerp(share.first, share.second, static_cast<double>(lap + 1) / static_cast<double>(laps));
    replayer_.run(run);
  }
}

// True for a step that would put back first contents over what the device has written, and is done without that.
bool Trial::carryOver(const model::Step& step) {
  const auto written = carried_.find(step.isBatch() ? 0 : model::subjectOf(step.record));
  if (written == carried_.end()) return false;
  const model::Resource& resource = *model_.findResource(written->first);
  if (const auto* texels = step.record.get<api::TraceImageContents>())
    return texels->cause != api::TRACE_CAUSE_HOST_WRITE &&
           !written->second.inside({state::Subresources(*resource.image).indexOf(texels->subresource), 1}).empty();
  const auto* bytes = step.record.get<api::TraceBufferContents>();
  if (!bytes || bytes->cause == api::TRACE_CAUSE_HOST_WRITE) return false;

  // The host's later writes are changes to its first contents, so the rest of the buffer must have those again.
  const std::vector<state::Range> ranges = written->second.inside();
  Bytes kept;
  for (const state::Range range : ranges) std::ranges::copy(replayer_.read(resource, range), std::back_inserter(kept));
  replayer_.apply(step);
  const BatchContext context = replayer_.contextOf(resource.device);
  context.device.transfer->write(context.objects.get<VkBuffer>(VK_OBJECT_TYPE_BUFFER, resource.id), ranges, kept);
  return true;
}

void restoreEarly(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                  const std::set<api::Id>& resources) {
  for (const api::Id id : resources)
    for (const model::Step& step : std::span(model.steps()).first(table.resources().at(id).reached.step + 1))
      if (!step.isBatch() && model::subjectOf(step.record) == id) replayer.apply(step);
}

}  // namespace vkscope::engine
