#include "replay/engine/run_plan.h"

#include "replay/engine/access_probe.h"
#include "replay/engine/block_probe.h"
#include "replay/engine/comparison.h"
#include "replay/engine/contents_at.h"
#include "replay/engine/executables.h"
#include "replay/engine/heat_run.h"
#include "replay/engine/measure.h"
#include "replay/engine/minification_run.h"
#include "replay/engine/position_run.h"
#include "replay/engine/reach.h"
#include "replay/engine/task_list.h"
#include "replay/engine/trial.h"
#include "replay/engine/vendor_counters.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using model::kRoot;
using model::NodeIndex;
using model::Position;

// One read-back: where the replay must stop for it, and what the user should know about what it gives.
class Reading {
 public:
  Reading(const model::Model& model, const model::AccessTable& table, const ReadBack& wanted,
          std::optional<NodeIndex> at, bool edited)
      : model_(model),
        resource_(readable(model, wanted)),
        usage_(table.resources().at(resource_.id)),
        subresource_(wanted.subresource),
        sample_(wanted.sample),
        isAsProduced_(!at && !edited),
        stop_(usage_.lastChange()) {
    if (at) {
      // Before the first step there is nothing to run, and that step is never a batch that writes this resource.
      stop_ = positionAfter(model, model.tree().lastOf(*at));
      requireAlive(*at);
    } else if (usage_.aliased && resource_.buffer) {
      followAliases(table);
    }
    // The trace takes a resource's contents when work first reaches it. No earlier work can have changed them.
    beforeFirstUse_ = stop_.step < usage_.reached.step;
    if (beforeFirstUse_) stop_ = usage_.reached;
    if (model.steps()[stop_.step].isBatch()) considerRenderPass();
  }

  const model::Resource& resource() const { return resource_; }
  const Position& stop() const { return stop_; }
  bool isUndefined() const { return !inOpenPass_ && resource_.image && !isDefined(); }

  void warn(std::vector<std::string>& warnings) const {
    const std::string name = model_.nameOf(resource_.id);
    if (beforeFirstUse_ && mayBeFromHost())
      warnings.push_back(
          text("These are the contents of {} at its first use, which comes later. The host may have written them in "
               "between.",
               name));
    if (isUndefined())
      warnings.push_back(
          text("The contents of {} are undefined here: nothing has written them, or they were discarded.", name));

    if (resource_.lacksContents) warnings.push_back(text("The trace lacks what {} held before its first use.", name));
  }

  // The replay has stopped there.
  Bytes read(Replayer& replayer, std::vector<std::string>& warnings) const {
    warn(warnings);
    const std::string name = model_.nameOf(resource_.id);
    Bytes bytes = resource_.buffer ? replayer.read(resource_, state::Range{0, resource_.buffer->size})
                                   : replayer.read(resource_, subresource_)
                                         .value_or(Bytes(state::Subresources(*resource_.image).sizeOf(subresource_)));
    if (const std::optional<std::string> difference = isAsProduced_ ? differenceFromProgram(bytes) : std::nullopt)
      warnings.push_back(text("{} {}: {}. `vkscope replay` says more.", name, kNotAsProduced, *difference));
    if (const uint32_t samples = resource_.image ? uint32_t{resource_.image->samples} : 1; samples > 1) {
      if (!sample_) warnings.push_back(text("{} has {} samples a pixel. This is sample 0.", name, samples));
      const size_t each = bytes.size() / samples;
      const ByteSpan one = ByteSpan(bytes).subspan(sample_.value_or(0) * each, each);
      return {one.begin(), one.end()};
    }
    return bytes;
  }

 private:
  static const model::Resource& readable(const model::Model& model, const ReadBack& wanted) {
    const model::Resource* resource = model.findResource(wanted.resource);
    const std::string name = model.nameOf(wanted.resource);
    if (!resource || (resource->image && (!state::Subresources(*resource->image).contains(wanted.subresource) ||
                                          wanted.sample.value_or(0) >= uint32_t{resource->image->samples})))
      fail(ErrorCode::InvalidParams, "{} has no such contents", name);
    if (!resource->used)
      fail(ErrorCode::InvalidParams, "the captured work never uses {}, so the trace does not hold its contents", name);
    return *resource;
  }

  // A buffer's last contents may have been written through another.
  void followAliases(const model::AccessTable& table) {
    for (const model::Resource& other : model_.resources()) {
      if (!other.buffer || !other.used || other.memory != resource_.memory ||
          !state::intersection({other.offset, other.buffer->size}, {resource_.offset, resource_.buffer->size}).size)
        continue;
      for (const model::PlacedAccess& access : table.resources().at(other.id).accesses)
        if (access.kind == state::Access::Kind::Write &&
            (resource_.destroyed == kRoot || access.position.node < resource_.destroyed))
          stop_ = std::max(stop_, access.position);
    }
  }

  // Outside its life its memory is another resource's.
  void requireAlive(NodeIndex at) const {
    const model::Tree& tree = model_.tree();
    const std::string name = model_.nameOf(resource_.id);
    if (stop_.node < resource_.created)
      fail(ErrorCode::InvalidParams, "{} does not exist yet at {}: it is created at {}", name, tree.path(at),
           tree.path(resource_.created));
    if (resource_.destroyed != kRoot && stop_.node >= resource_.destroyed)
      fail(ErrorCode::InvalidParams, "{} no longer exists after {}: it is destroyed at {}", name, tree.path(at),
           tree.path(resource_.destroyed));
  }

  // A pass that is cut short still goes through its later subpasses, which would clear or resolve into their own
  // attachments. Those are read from before the pass.
  void considerRenderPass() {
    const model::Tree& tree = model_.tree();
    const NodeIndex pass = tree.renderPassAround(stop_.node);
    if (pass == kRoot || !resource_.image) return;
    const uint32_t subpass = tree.subpassAt(stop_.node);
    for (const state::Attachment& attachment : state::describeRenderPass(model_, tree[pass + 1].call).attachments) {
      if (attachment.image != resource_.id || !covers(attachment.range) || !attachment.firstSubpass) continue;
      inOpenPass_ = *attachment.firstSubpass <= subpass;
      if (!inOpenPass_) stop_.node = pass - 1;
    }
  }

  bool covers(const VkImageSubresourceRange& range) const {
    const state::Subresources parts(*resource_.image);
    return std::ranges::count(parts.indicesOf(range), parts.indexOf(subresource_)) != 0;
  }

  bool isDefined() const {
    const auto last =
        std::find_if(usage_.accesses.rbegin(), usage_.accesses.rend(), [&](const model::PlacedAccess& access) {
          return access.position <= stop_ && access.kind != state::Access::Kind::Read && covers(access.range);
        });
    return last != usage_.accesses.rend() && last->kind == state::Access::Kind::Write;
  }

  bool mayBeFromHost() const {
    const api::Record& record = model_.steps()[usage_.reached.step].record;
    const auto* bytes = record.get<api::TraceBufferContents>();
    const auto* texels = record.get<api::TraceImageContents>();
    return (bytes && bytes->cause != api::TRACE_CAUSE_INITIAL) || (texels && texels->cause != api::TRACE_CAUSE_INITIAL);
  }

  std::optional<std::string> differenceFromProgram(ByteSpan bytes) const {
    for (const model::Step& step : std::span(model_.steps()).subspan(stop_.step)) {
      const auto* check = step.isBatch() ? nullptr : step.record.get<api::TraceCheck>();
      if (!check || check->resource != resource_.id || (resource_.image && !covers(state::rangeOf(check->subresource))))
        continue;
      const Comparison comparison(model_, *check,
                                  resource_.image ? bytes : bytes.subspan(check->range.offset, check->range.size));
      if (!comparison.isEqual()) return comparison.describe();
    }
    return std::nullopt;
  }

  const model::Model& model_;
  const model::Resource& resource_;
  const model::ResourceUsage& usage_;
  VkImageSubresource subresource_;
  std::optional<uint32_t> sample_;
  bool isAsProduced_;  // It should be what the program produced.
  Position stop_;
  bool beforeFirstUse_ = false;
  bool inOpenPass_ = false;
};

// The seeker has no part in it, so no checkpoint is taken of what it leaves.
PlanResult runChanged(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                      const Plan& plan) {
  PlanResult result;
  AccessProbe probe;
  const Edited edited = applyEdits(model, table, plan.edits, std::nullopt);
  if (edited.refutation) fail(ErrorCode::InvalidParams, "{}", edited.refutation->reason);
  Replayer::Run run{.changes = edited.changes, .takeStep = [&](size_t step) {
                      if (step == 0) restoreEarly(model, table, replayer, edited.neededEarly);
                      return false;
                    }};
  if (plan.observe) run.changes.probe = &probe;
  const auto runTo = [&](std::optional<Position> stop) {
    run.stop = stop;
    replayer.run(run);
    result.observed = probe.take();
    result.passesRun += std::ranges::count_if(table.units(), [&](const model::Unit& unit) {
      return unit.pass != kRoot && (!stop || unit.start() <= *stop) && !run.changes.skips(unit.pass);
    });
  };
  if (plan.readBacks.empty()) runTo(std::nullopt);
  for (const ReadBack& wanted : plan.readBacks) {
    const Reading reading(model, table, wanted, plan.stop, !plan.edits.empty());
    if (run.stop != reading.stop()) runTo(reading.stop());
    result.contents.push_back(reading.read(replayer, result.warnings));
  }
  std::ranges::copy(replayer.warnings(), std::back_inserter(result.warnings));
  return result;
}

// The counts are those of the last run.
PlanResult runCounted(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                      const Plan& plan) {
  PlanResult result;
  BlockProbe probe(model, plan.tallies);
  const auto count = [&](Replayer::Run run) {
    run.changes.probe = &probe;
    replayer.run(run);
    result.counts = probe.take();
  };
  std::vector<NodeIndex> actions;
  for (const Tally& tally : plan.tallies) std::ranges::copy(tally.actions, std::back_inserter(actions));
  if (plan.readBacks.empty()) count(runReaching(model, table, actions));
  for (const ReadBack& wanted : plan.readBacks) {
    const Reading reading(model, table, wanted, plan.stop, false);
    count({.stop = reading.stop()});
    result.contents.push_back(reading.read(replayer, result.warnings));
  }
  std::ranges::copy(replayer.warnings(), std::back_inserter(result.warnings));
  return result;
}

DriverAnswer askDriver(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Seeker& seeker,
                       const DriverQuestion& question) {
  if (question.kind == DriverQuestion::Kind::ListCounters) return listCounters(model, replayer);
  if (question.kind == DriverQuestion::Kind::Executables)
    return describeExecutables(model, replayer, question.pipeline);
  seeker.forget();
  return measureCounters(model, table, replayer, question);
}

PlanResult runMeasured(const model::Model& model, const model::AccessTable& table, Replayer& replayer, const Plan& plan,
                       const MeasureRequest& request) {
  PlanResult result;
  result.measurements = measure(model, table, replayer, request, !plan.readBacks.empty());
  for (const ReadBack& wanted : plan.readBacks)
    result.contents.push_back(Reading(model, table, wanted, std::nullopt, false).read(replayer, result.warnings));
  std::ranges::copy(replayer.warnings(), std::back_inserter(result.warnings));
  return result;
}

// By the very end of the trace the program may have freed what is to be read.
std::optional<Position> lastStopOf(const model::Model& model, const model::AccessTable& table, const Plan& plan) {
  std::optional<Position> stop;
  for (const ReadBack& wanted : plan.readBacks)
    stop = std::max(stop, std::optional(Reading(model, table, wanted, std::nullopt, false).stop()));
  return stop;
}

PlanResult runMinification(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                           const Plan& plan) {
  PlanResult result;
  result.minification = countMinified(model, table, replayer, plan.minification, lastStopOf(model, table, plan));
  for (const ReadBack& wanted : plan.readBacks)
    result.contents.push_back(Reading(model, table, wanted, std::nullopt, false).read(replayer, result.warnings));
  std::ranges::copy(replayer.warnings(), std::back_inserter(result.warnings));
  return result;
}

PlanResult runHeated(const model::Model& model, const model::AccessTable& table, Replayer& replayer, const Plan& plan,
                     const HeatRequest& request) {
  PlanResult result;
  Bytes cells = runHeat(model, table, replayer, request, lastStopOf(model, table, plan), result.heat);
  for (const ReadBack& wanted : plan.readBacks)
    result.contents.push_back(Reading(model, table, wanted, std::nullopt, false).read(replayer, result.warnings));
  result.contents.push_back(std::move(cells));
  std::ranges::copy(replayer.warnings(), std::back_inserter(result.warnings));
  return result;
}

PlanResult runNamedTask(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Seeker& seeker,
                        const Plan& plan) {
  static const Tasks kTasks = [] {
    Tasks tasks;
    for (const auto add : kTaskList) add(tasks);
    return tasks;
  }();
  PlanResult result;
  Bytes packed = kTasks.run(plan.task, {model, table, replayer, seeker, result}, plan.arguments);
  result.contents.push_back(std::move(packed));
  std::ranges::copy(replayer.warnings(), std::back_inserter(result.warnings));
  return result;
}

}  // namespace

const model::Resource& TaskContext::bring(const ReadBack& wanted, std::optional<NodeIndex> at,
                                          bool* isUndefined) const {
  const Reading reading(model, table, wanted, at, false);
  if (isUndefined) *isUndefined = reading.isUndefined();
  result.passesRun += seeker.seek(reading.resource(), reading.stop());
  reading.warn(result.warnings);
  return reading.resource();
}

PlanResult runPlan(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Seeker& seeker,
                   Prover& prover, const Plan& plan) {
  if (!plan.task.empty()) return runNamedTask(model, table, replayer, seeker, plan);
  if (plan.driver) return {.driver = askDriver(model, table, replayer, seeker, *plan.driver)};
  if (plan.prove) {
    seeker.forget();
    return {.proofs = prover.prove(*plan.prove)};
  }
  if (plan.positions) {
    seeker.forget();
    return {.positions = findNonFinitePositions(model, table, replayer)};
  }
  if (!plan.minification.empty()) {
    seeker.forget();
    return runMinification(model, table, replayer, plan);
  }
  if (plan.heat) {
    seeker.forget();
    return runHeated(model, table, replayer, plan, *plan.heat);
  }
  if (plan.measure) {
    seeker.forget();
    return runMeasured(model, table, replayer, plan, *plan.measure);
  }
  if (!plan.tallies.empty()) {
    seeker.forget();
    return runCounted(model, table, replayer, plan);
  }
  if (plan.observe || !plan.edits.empty()) {
    seeker.forget();
    return runChanged(model, table, replayer, plan);
  }
  PlanResult result;
  for (const ReadBack& wanted : plan.readBacks) {
    const Reading reading(model, table, wanted, plan.stop, false);
    result.passesRun +=
        plan.everything ? seeker.replayEverything(reading.stop()) : seeker.seek(reading.resource(), reading.stop());
    result.contents.push_back(reading.read(replayer, result.warnings));
  }
  std::ranges::copy(replayer.warnings(), std::back_inserter(result.warnings));
  return result;
}

}  // namespace vkscope::engine
