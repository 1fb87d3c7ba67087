// compare/times.
#include <algorithm>
#include <cmath>

#include "plugins/compare/comparison.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/timed_runs.h"
#include "replay/engine/paired_times.h"

namespace vkscope::plugins::compare {
namespace {

using Verdict = engine::TimeSaved::Verdict;

constexpr uint32_t kLeastRounds = 5;
constexpr uint32_t kMostRounds = 20;
// Two processes that do the same work differ steadily, by where their memory and their threads happen to lie. So a
// change must be more than this share of the pass, this share of the whole, and this long.
constexpr double kShareOfPass = 0.15;
constexpr double kShareOfWhole = 0.005;
constexpr double kLeastNs = 20'000;

// The passes that do one job in each frame, or all the work.
struct Timed {
  RowIndex row = 0;
  std::array<std::vector<size_t>, 2> places;  // In each side's list of times.
  std::array<std::vector<double>, 2> ns;      // For each round.
  engine::TimeSaved saved;
};

class Timing {
 public:
  explicit Timing(const Sides& sides) : sides_(sides), comparison_(sides.related()), all_(1) {
    std::map<std::pair<protocol::ComparedStatus, uint64_t>, size_t> known;
    for (const RowIndex index : comparison_.passes()) {
      const Row& row = comparison_.rows[index];
      const Item& item = row.a ? *row.a : *row.b;
      const auto [place, isNew] = known.try_emplace(
          {statusOf(index), item.name.empty() ? item.keys[Item::kShape] : hashOfText(item.name)}, all_.size());
      if (isNew) all_.push_back({index});
      for (const size_t side : {0, 1}) {
        const Item* own = side ? row.b : row.a;
        if (!own) continue;
        for (Timed* timed : {&all_.front(), &all_[place->second]}) timed->places[side].push_back(passes_[side].size());
        passes_[side].push_back(own->node);
      }
    }
  }

  protocol::ComparedTimes run(const protocol::CompareTimesParams& params) {
    measure({sides_.a.worker(), sides_.b.worker()});
    if (std::ranges::any_of(
            all_, [&](const Timed& each) { return isPair(each) && each.saved.verdict != Verdict::WithinNoise; })) {
      // Among many passes some stand out by chance, and new processes tell those from the rest.
      const auto fresh = [](const Session& session) {
        return std::make_shared<engine::Worker>(
            &session.model(), engine::WorkerOptions{.device = session.device(), .edits = &session.edits()});
      };
      const std::vector<Timed> first = all_;
      measure({fresh(sides_.a), fresh(sides_.b)});
      for (size_t i = 0; i < all_.size(); ++i)
        if (all_[i].saved.verdict != first[i].saved.verdict) all_[i].saved.verdict = Verdict::WithinNoise;
    }
    std::stable_sort(all_.begin() + 1, all_.end(), [](const Timed& x, const Timed& y) {
      const auto rank = [](const Timed& each) {
        return std::pair(each.saved.verdict != Verdict::WithinNoise, std::abs(each.saved.ns));
      };
      return rank(x) > rank(y);
    });
    protocol::ComparedTimes times{.whole = describe(all_[0]), .pairs = all_[0].ns[0].size()};
    for (const Timed& each : std::span(all_).subspan(1))
      if (onPage(params, times.total++)) times.passes.push_back(describe(each));
    return times;
  }

 private:
  bool isPair(const Timed& timed) const { return comparison_.rows[timed.row].isPair(); }
  protocol::ComparedStatus statusOf(RowIndex row) const {
    return comparison_.rows[row].isPair() ? protocol::ComparedStatus::Same : comparison_.rows[row].status();
  }

  void measure(const std::array<std::shared_ptr<engine::Worker>, 2>& workers) {
    for (Timed& each : all_) each.ns = {};
    uint32_t round = 0;
    const Monitor monitor{
        [&](const std::string&, double) { sides_.monitor.progress("Timing both sides", double(round) / kMostRounds); },
        sides_.monitor.cancelled};
    // The first runs compile.
    for (const size_t side : {0, 1}) timeRun(*workers[side], passes_[side], monitor);
    for (bool isOpen = true; round < kMostRounds && (round < kLeastRounds || isOpen); ++round) {
      for (const size_t side : engine::turnsOf(round)) {
        const std::vector<double> ns = timeRun(*workers[side], passes_[side], monitor);
        for (Timed& each : all_) {
          double& sum = each.ns[side].emplace_back();
          for (const size_t place : each.places[side]) sum += ns[place];
        }
      }
      isOpen = false;
      for (Timed& each : all_) isOpen |= !judge(each);
    }
  }

  // False when more rounds may yet show a change.
  bool judge(Timed& timed) const {
    const auto& [a, b] = timed.ns;
    const double fastestA = std::ranges::min(a);
    const double fastestB = std::ranges::min(b);
    const double margin = std::max({kShareOfPass * std::min(engine::spreadOf(a).median, engine::spreadOf(b).median),
                                    kShareOfWhole * engine::spreadOf(all_[0].ns[0]).median, kLeastNs});
    timed.saved = engine::judgePairs(a, b, margin);
    // Other programs only ever add to a time, so the fastest runs must differ too.
    const bool mayDiffer =
        std::abs(timed.saved.ns) > margin && (fastestA - fastestB) * std::copysign(1, timed.saved.ns) > margin;
    if (!mayDiffer) timed.saved.verdict = Verdict::WithinNoise;
    return !mayDiffer || timed.saved.verdict != Verdict::WithinNoise;
  }

  protocol::ComparedTime describe(const Timed& timed) const {
    protocol::ComparedTime time{.label = "All passes",
                                .status = statusOf(timed.row),
                                .verdict = verdictWord(timed.saved),
                                .aNs = timed.saved.originalNs,
                                .bNs = engine::spreadOf(timed.ns[1]).median,
                                .changeNs = -timed.saved.ns,
                                .lowNs = -timed.saved.highNs,
                                .highNs = -timed.saved.lowNs};
    if (timed.row == 0) return time;
    const Row& row = comparison_.rows[timed.row];
    time.nodeA = describeNode(*comparison_.a, row.a);
    time.nodeB = describeNode(*comparison_.b, row.b);
    time.row = timed.row;
    time.label = time.nodeA.value_or(time.nodeB.value_or(protocol::ComparedNode{})).label;
    return time;
  }

  const Sides& sides_;
  const Comparison& comparison_;
  std::array<std::vector<model::NodeIndex>, 2> passes_;
  std::vector<Timed> all_;  // The whole comes first.
};

}  // namespace

protocol::ComparedTimes compareTimes(Context& context, const protocol::CompareTimesParams& params) {
  const Sides sides(context, params.trace, params.other);
  for (Session* side : {&sides.a, &sides.b}) awaitProfile(context, *side);
  return Timing(sides).run(params);
}

}  // namespace vkscope::plugins::compare
