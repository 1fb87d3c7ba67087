#include "replay/engine/prove.h"

#include <numeric>

#include "replay/engine/baseline.h"
#include "replay/engine/timer.h"
#include "replay/engine/trial.h"

namespace vkscope::engine {
namespace {

using Verdict = Proof::Verdict;

constexpr uint32_t kFirstBaselines = 2;
// A race can go the same way twice, so before the first fix is blamed there are this many.
constexpr uint32_t kMostBaselines = 4;
constexpr uint32_t kLeastRounds = 3;
// With fewer, one sign in all of them is too likely to be chance.
constexpr uint32_t kRoundsToTell = 5;

class Prover {
 public:
  Prover(const model::Model& model, const model::AccessTable& table, Replayer& replayer, const ProofRequest& request)
      : model_(model), table_(table), replayer_(replayer), request_(request), trial_(model, table, replayer) {}

  std::vector<Proof> take() && {
    std::vector<Proof> proofs(request_.fixes.size());
    std::map<size_t, std::vector<size_t>> pending;  // The looks of each fix that takes a replay.
    looks_ = findLooks(model_, table_);
    std::vector<size_t> common(looks_.size());
    std::iota(common.begin(), common.end(), 0);
    for (size_t fix = 0; fix < proofs.size(); ++fix) {
      attempt(proofs[fix], [&] {
        if (request_.fixes[fix].edits.empty()) fail(ErrorCode::Unsupported, "the fix has no edits");
        const Edited edited = applyEdits(model_, table_, request_.fixes[fix].edits, kPatterns[0]);
        if (edited.refutation) {
          proofs[fix] = {Verdict::Differs, edited.refutation->reason, edited.refutation->resource};
          return;
        }
        std::vector<size_t>& chosen = pending[fix] = common;
        for (const Edited::Watch& watch : edited.watches) {
          for (const Look& look : looksOf(model_, watch)) {
            chosen.push_back(looks_.size());
            looks_.push_back(look);
          }
        }
      });
    }

    parts_ = pending.size() + 1;
    while (!pending.empty() && baselines_ < kFirstBaselines) runBaseline();
    for (const auto& entry : pending) {
      beginPart();
      Proof& proof = proofs[entry.first];
      attempt(proof, [&] { proof = prove(request_.fixes[entry.first], entry.second); });
    }
    return proofs;
  }

 private:
  // One fix that cannot be made leaves the others to be tried.
  static void attempt(Proof& proof, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Unsupported && error.code() != ErrorCode::Device) throw;
      proof = {Verdict::CannotApply, error.what()};
    }
  }

  void beginPart() { progress_ = static_cast<double>(++part_) / static_cast<double>(parts_); }

  // How many replays a fix takes shows only as they run, so each has a third of what is left of the fix's share.
  Replayer::Run nextRun(Changes changes) {
    const double from = progress_;
    progress_ += ((static_cast<double>(part_ + 1) / static_cast<double>(parts_)) - progress_) / 3;
    return {.changes = std::move(changes), .progressFrom = from, .progressTo = progress_};
  }

  // True when it shows more bytes to be unstable.
  bool runBaseline() {
    std::vector<size_t> all(looks_.size());
    std::iota(all.begin(), all.end(), 0);
    bool grew = false;
    trial_.run(nextRun({}), {}, looks_, all, [&](size_t look, size_t lap, Bytes bytes) {
      grew |= baseline_.add({look, lap}, std::move(bytes));
      return true;
    });
    ++baselines_;
    return grew;
  }

  Proof prove(const Fix& fix, const std::vector<size_t>& chosen) {
    Proof proof;
    for (size_t pattern = 0, patterns = 1; pattern < patterns; ++pattern) {
      const Edited edited = applyEdits(model_, table_, fix.edits, kPatterns[pattern]);
      patterns = edited.patterns;
      proof = compare(edited, chosen);
      bool grew = false;
      while (proof.verdict == Verdict::Differs && baselines_ < kMostBaselines) grew |= runBaseline();
      if (grew) proof = compare(edited, chosen);
      if (proof.verdict != Verdict::Identical) return proof;
    }
    if (fix.timed && request_.rounds) proof.time = time(applyEdits(model_, table_, fix.edits, std::nullopt));
    return proof;
  }

  Proof compare(const Edited& edited, const std::vector<size_t>& chosen) {
    Proof proof{Verdict::Identical};
    std::set<api::Id> stable;
    std::set<api::Id> unstable;
    bool unread = false;
    trial_.run(nextRun(edited.changes), edited.neededEarly, looks_, chosen, [&](size_t place, size_t lap, Bytes bytes) {
      const Look& look = looks_[place];
      const Baseline::Key key{place, lap};
      const uint64_t compared = baseline_.stableBytes(key);
      if (baseline_.isUnstable(key)) {
        unstable.insert(look.resource);
      } else if (compared) {
        stable.insert(look.resource);
      } else {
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
      const auto vouches = [&](api::Id id) { return isAffected(id) && !unstable.contains(id); };
      const auto doubted = std::ranges::find_if(unstable, isAffected);
      if (doubted != unstable.end() && std::ranges::none_of(stable, vouches))
        return {Verdict::Inconclusive,
                text("{}, which the fix could change, differs between unedited replays too", model_.nameOf(*doubted)),
                *doubted};
    }
    if (unread) return {Verdict::Inconclusive, "what the pass stores cannot be read just after it"};
    if (!proof.outputsCompared) return {Verdict::Inconclusive, "the trace has no steady output to compare"};
    return proof;
  }

  model::NodeIndex nodeAfter(const Look& look) const {
    const model::Step& step = model_.steps()[look.step];
    const model::NodeIndex node = look.gap ? look.gap->node : std::max(step.node, step.end);
    return look.why == Look::Why::Survives || node >= model_.tree().size() ? model::kRoot : node;
  }

  double timeOf(Changes changes) {
    Timer timer(model_.tree(), {}, Timer::Mode::Isolated);
    changes.probe = &timer;
    replayer_.run(nextRun(std::move(changes)));
    return timer.read().wholeNs;
  }

  std::optional<TimeSaved> time(const Edited& edited) {
    const auto hasClock = [&](const model::CapturedDevice& each) {
      return replayer_.contextOf(each.id).device.offer.timestampBits != 0;
    };
    // The copies that stand in for a substitution are no part of the fix.
    if (!edited.changesWork || !edited.changes.edited->interjections().empty() ||
        !std::ranges::all_of(model_.devices(), hasClock))
      return std::nullopt;
    std::vector<double> originals;
    std::vector<double> savings;
    Spread saved;
    for (uint32_t round = 0; round < request_.rounds; ++round) {
      // Each goes first in turn, so that a drift in the device's speed favours neither.
      std::array<double, 2> ns{};
      for (const uint32_t which : {round % 2, 1 - (round % 2)}) ns[which] = timeOf(which ? edited.changes : Changes());
      originals.push_back(ns[0]);
      savings.push_back(ns[0] - ns[1]);
      saved = spreadOf(savings);
      if (savings.size() >= kLeastRounds && saved.low <= 0 && saved.high >= 0) break;
    }
    const Spread original = spreadOf(originals);
    TimeSaved time{.ns = saved.median, .lowNs = saved.low, .highNs = saved.high, .originalNs = original.median};
    if (savings.size() >= kRoundsToTell && std::abs(saved.median) > (original.high - original.low) / 2) {
      if (saved.low > 0) time.verdict = TimeSaved::Verdict::Saved;
      if (saved.high < 0) time.verdict = TimeSaved::Verdict::Slower;
    }
    return time;
  }

  const model::Model& model_;
  const model::AccessTable& table_;
  Replayer& replayer_;
  const ProofRequest& request_;
  Trial trial_;
  std::vector<Look> looks_;
  Baseline baseline_;
  uint32_t baselines_ = 0;
  size_t parts_ = 1;  // The baselines, then each fix.
  size_t part_ = 0;
  double progress_ = 0;
};

}  // namespace

std::vector<Proof> prove(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                         const ProofRequest& request) {
  return Prover(model, table, replayer, request).take();
}

}  // namespace vkscope::engine
