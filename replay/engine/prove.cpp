#include "replay/engine/prove.h"

#include <numeric>

#include "replay/engine/comparing_tasks.h"
#include "replay/engine/paired_times.h"
#include "replay/engine/task_list.h"
#include "replay/engine/timer.h"

namespace vkscope::engine {
namespace {

using Verdict = Proof::Verdict;

constexpr uint32_t kFirstBaselines = 2;
// A race can go the same way twice, so before a fix is blamed there are this many.
constexpr uint32_t kMostBaselines = 4;

// One fix that cannot be made leaves the others to be tried.
void attempt(Proof& proof, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported && error.code() != ErrorCode::Device) throw;
    proof = {Verdict::CannotApply, error.what()};
  }
}

bool hasClocks(const model::Model& model, Replayer& replayer) {
  return std::ranges::all_of(model.devices(), [&](const model::CapturedDevice& each) {
    return replayer.contextOf(each.id).device.offer.timestampBits != 0;
  });
}

Timer::Times timeWhole(const model::Model& model, Replayer& replayer, Replayer::Run run,
                       const std::vector<Section>& sections = {}) {
  Timer timer(model.tree(), sections, Timer::Mode::Isolated);
  run.changes.probe = &timer;
  replayer.run(run);
  return timer.read();
}

WholeRunTask::Result runWhole(const TaskContext& context, const WholeRunTask& task) {
  context.seeker.forget();
  if (!hasClocks(context.model, context.replayer)) {
    context.replayer.run({});
    return {};
  }
  std::vector<Section> sections;
  sections.reserve(task.passes.size());
  for (const model::NodeIndex pass : task.passes) sections.push_back({pass, pass});
  Timer::Times times = timeWhole(context.model, context.replayer, {}, sections);
  times.ns.push_back(times.wholeNs);
  return times.ns;
}

}  // namespace

std::vector<Proof> Prover::prove(const ProofRequest& request) {
  if (!trial_) {
    looks_ = findLooks(model_, table_);
    commonLooks_ = looks_.size();
    trial_.emplace(model_, table_, replayer_);
  }
  std::vector<Proof> proofs(request.fixes.size());
  std::map<size_t, Chosen> pending;  // The fixes that take a replay.
  std::set<size_t> all;
  for (size_t fix = 0; fix < proofs.size(); ++fix) {
    attempt(proofs[fix], [&] {
      if (request.fixes[fix].edits.empty()) fail(ErrorCode::Unsupported, "the fix has no edits");
      const Edited edited = applyEdits(model_, table_, request.fixes[fix].edits, kPatterns[0]);
      if (edited.refutation) {
        proofs[fix] = {Verdict::Differs, edited.refutation->reason, edited.refutation->resource};
      } else {
        std::ranges::copy(pending[fix] = chooseLooks(edited), std::inserter(all, all.end()));
      }
    });
  }

  const double share = 1 / static_cast<double>(pending.size() + 1);
  progress_ = 0;
  shareEnd_ = share;
  runBaselines({all.begin(), all.end()}, kFirstBaselines);
  for (const auto& entry : pending) {
    progress_ = std::exchange(shareEnd_, std::min(shareEnd_ + share, 1.0));
    Proof& proof = proofs[entry.first];
    attempt(proof, [&] { proof = prove(request.fixes[entry.first], entry.second, request.rounds); });
  }
  return proofs;
}

Prover::Chosen Prover::chooseLooks(const Edited& edited) {
  Chosen chosen(commonLooks_);
  std::iota(chosen.begin(), chosen.end(), 0);
  for (const Edited::Watch& watch : edited.watches) {
    for (const Look& look : looksOf(model_, watch)) {
      const size_t part = state::Subresources(*model_.image(watch.image)).indexOf(look.subresource);
      const auto [place, isNew] = watched_.try_emplace({watch.gap, watch.image, part}, looks_.size());
      if (isNew) looks_.push_back(look);
      chosen.push_back(place->second);
    }
  }
  return chosen;
}

// How many replays a fix takes shows only as they run, so each has a third of what is left of the fix's share.
Replayer::Run Prover::nextRun(Changes changes) {
  const double from = progress_;
  progress_ += (shareEnd_ - progress_) / 3;
  return {.changes = std::move(changes), .progressFrom = from, .progressTo = progress_};
}

// Until so many have taken each look. True when that shows more bytes to be unstable.
bool Prover::runBaselines(Chosen chosen, uint32_t count) {
  baselines_.resize(looks_.size());
  bool grew = false;
  while (true) {
    std::erase_if(chosen, [&](size_t look) { return baselines_[look] >= count; });
    if (chosen.empty()) return grew;
    trial_->run(nextRun({}), {}, looks_, chosen, [&](size_t look, size_t lap, Bytes bytes) {
      grew |= baseline_.add({look, lap}, std::move(bytes));
      return true;
    });
    for (const size_t look : chosen) ++baselines_[look];
  }
}

Proof Prover::prove(const Fix& fix, const Chosen& chosen, uint32_t rounds) {
  Proof proof;
  for (size_t pattern = 0, patterns = 1; pattern < patterns; ++pattern) {
    const Edited edited = applyEdits(model_, table_, fix.edits, kPatterns[pattern]);
    patterns = edited.patterns;
    proof = compare(edited, chosen);
    if (proof.verdict == Verdict::Differs && runBaselines(chosen, kMostBaselines)) proof = compare(edited, chosen);
    if (proof.verdict != Verdict::Identical) return proof;
  }
  if (fix.timed && rounds) proof.time = time(applyEdits(model_, table_, fix.edits, std::nullopt), rounds);
  return proof;
}

Proof Prover::compare(const Edited& edited, const Chosen& chosen) {
  Proof proof{Verdict::Identical};
  std::set<api::Id> unstable;
  bool unread = false;
  trial_->run(nextRun(edited.changes), edited.neededEarly, looks_, chosen, [&](size_t place, size_t lap, Bytes bytes) {
    const Look& look = looks_[place];
    const Baseline::Key key{place, lap};
    const uint64_t compared = baseline_.stableBytes(key);
    if (baseline_.isUnstable(key)) {
      unstable.insert(look.resource);
    } else if (!compared) {
      unread |= look.gap.has_value();
    }
    proof.outputsCompared += compared ? 1 : 0;
    proof.bytesCompared += compared;
    const std::optional<std::vector<bool>> differs = baseline_.differences(key, bytes);
    if (!differs) return true;
    proof.verdict = Verdict::Differs;
    proof.reason = describeDifference(model_, look, lap > 0, *differs);
    proof.resource = look.resource;
    proof.node = nodeAfter(look);
    return false;
  });
  if (proof.verdict == Verdict::Differs) return proof;

  if (!unstable.empty()) {
    const std::set<api::Id> affected = affectedBy(model_, table_, edited);
    const auto isAffected = [&](api::Id id) { return affected.contains(id); };
    const auto doubted = std::ranges::find_if(unstable, isAffected);
    if (doubted != unstable.end())
      return {Verdict::Inconclusive,
              text("{}, which the fix could change, differs between unedited replays too", model_.nameOf(*doubted)),
              *doubted};
  }
  if (unread) return {Verdict::Inconclusive, "what the pass stores cannot be read just after it"};
  if (!proof.outputsCompared) return {Verdict::Inconclusive, "the trace has no steady output to compare"};
  return proof;
}

model::NodeIndex Prover::nodeAfter(const Look& look) const {
  const model::Step& step = model_.steps()[look.step];
  const model::NodeIndex node = look.gap ? look.gap->node : std::max(step.node, step.end);
  return look.why == Look::Why::Survives || node >= model_.tree().size() ? model::kRoot : node;
}

double Prover::timeOf(Changes changes) { return timeWhole(model_, replayer_, nextRun(std::move(changes))).wholeNs; }

std::optional<TimeSaved> Prover::time(const Edited& edited, uint32_t rounds) {
  // The copies that stand in for a substitution are no part of the fix.
  if (!edited.changesWork || !edited.changes.edited->interjections().empty() || !hasClocks(model_, replayer_))
    return std::nullopt;
  return timeInPairs(rounds, [&](bool changed) { return timeOf(changed ? edited.changes : Changes()); });
}

void addWholeRunTask(Tasks& tasks) { tasks.add<WholeRunTask>(runWhole); }

}  // namespace vkscope::engine
