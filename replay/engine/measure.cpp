#include "replay/engine/measure.h"

#include <algorithm>
#include <unordered_set>

#include "replay/engine/command_groups.h"
#include "replay/engine/counter_probe.h"
#include "replay/engine/measured_rows.h"
#include "replay/engine/reach.h"
#include "replay/engine/timer.h"

namespace vkscope::engine {
namespace {

using Mode = Timer::Mode;

// Runs for the whole, and with overlap, are fewer than those for the isolated times, which everything else rests on.
constexpr uint32_t kSideRuns = 3;
constexpr uint32_t kMostSamples = 1000;

// Most of a game's bytes and images are only read, and restoring them would take longer than the work that is timed.
std::unordered_set<api::Id> neverChanged(const model::AccessTable& table) {
  const auto restores = [](const model::PlacedAccess& access) { return access.how.use == state::Use::Restore; };
  const auto reads = [](const model::PlacedAccess& access) { return access.kind == state::Access::Kind::Read; };
  std::unordered_set<api::Id> found;
  for (const auto& [id, usage] : table.resources())
    if (!usage.aliased && std::all_of(std::ranges::find_if_not(usage.accesses, restores), usage.accesses.end(), reads))
      found.insert(id);
  return found;
}

class Measurer {
 public:
  Measurer(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
           const MeasureRequest& request, Replayer::Run run, std::vector<Measurement> rows)
      : model_(model),
        table_(table),
        replayer_(replayer),
        request_(request),
        run_(std::move(run)),
        result_{std::move(rows)} {}

  Measurements take() && {
    const bool canCount = nameWhatIsMissing();
    const bool timed = request_.samples && result_.whyNoTimes.empty();
    const bool ofPasses = request_.commandsOf.empty();
    const uint32_t sideRuns = std::min(request_.samples, kSideRuns);
    expected_ = 1 + (timed ? 1 + request_.samples + (ofPasses ? 2 * sideRuns : CommandGroups::kRefinements) : 0);

    if (request_.counters && canCount) {
      CounterProbe probe(model_, result_.rows);
      replay(&probe);
      probe.deliver();
    }
    if (timed) ofPasses ? timePasses(sideRuns) : timeCommands();
    if (!result_.replays) replay(nullptr);

    double start = 0;
    for (Measurement& row : result_.rows)
      row.isolatedStartNs = std::exchange(start, start + spreadOf(row.isolatedNs).median);
    markTranslated(model_, replayer_, result_.rows);
    return std::move(result_);
  }

 private:
  // True when some counter is left.
  bool nameWhatIsMissing() {
    bool canCount = false;
    for (const model::CapturedDevice& captured : model_.devices()) {
      const ReplayDevice& device = replayer_.contextOf(captured.id).device;
      canCount |= countsStatistics(device) || countsSamples(device);
      if (request_.samples && !device.offer.timestampBits)
        result_.whyNoTimes = "The device has no timestamps (its queue's timestampValidBits is 0).";
      if (request_.counters && !countsStatistics(device))
        result_.whyNoStatistics = "The device has no pipeline statistics (it lacks pipelineStatisticsQuery).";
      if (request_.counters && !countsSamples(device))
        result_.whyNoSamplesPassed = "The device cannot count samples (it lacks occlusionQueryPrecise).";
    }
    if (request_.overlapped && request_.commandsOf.empty()) result_.whyNoOverlap = result_.whyNoTimes;
    return canCount;
  }

  void replay(Probe* probe) {
    run_.changes.probe = probe;
    run_.progressFrom = static_cast<double>(result_.replays) / expected_;
    run_.progressTo = static_cast<double>(++result_.replays) / expected_;
    replayer_.run(run_);
    if (result_.replays == 1) run_.unchanged = neverChanged(table_);
  }

  Timer::Times time(const std::vector<Section>& sections, Mode mode) {
    Timer timer(model_.tree(), sections, mode);
    replay(&timer);
    return timer.read();
  }

  // The run that counts cannot serve to warm up: a driver may compile other code for a draw under a query.
  void timePasses(uint32_t sideRuns) {
    std::vector<Section> sections(kEmptySections, {result_.rows.front().node, model::kRoot});
    for (const Measurement& row : result_.rows) sections.push_back({row.node, row.node});
    time(sections, Mode::Isolated);
    std::vector<double> empty;
    for (uint32_t sample = 0; sample < request_.samples; ++sample) {
      // Between the others, so that a change in the device's speed bears on both.
      if (sample * sideRuns % request_.samples < sideRuns) result_.wholeNs.push_back(time({}, Mode::Isolated).wholeNs);
      const Timer::Times times = time(sections, Mode::Isolated);
      std::copy_n(times.ns.begin(), kEmptySections, std::back_inserter(empty));
      for (size_t i = 0; i < result_.rows.size(); ++i)
        result_.rows[i].isolatedNs.push_back(times.ns[kEmptySections + i]);
    }
    const double cost = spreadOf(empty).median;
    for (Measurement& row : result_.rows)
      for (double& ns : row.isolatedNs) ns = lessCost(ns, cost);
    if (request_.overlapped) timeOverlap({sections.begin() + kEmptySections, sections.end()}, sideRuns);
  }

  void timeOverlap(const std::vector<Section>& sections, uint32_t count) {
    std::vector<Timer::Times> runs;
    while (runs.size() < count) {
      if (isCredible(runs.emplace_back(time(sections, Mode::Overlapped)))) continue;
      result_.whyNoOverlap =
          "Without a barrier after each, this device's timestamps charge one pass's work to another, so passes are "
          "timed only in isolation.";
      return;
    }
    for (size_t i = 0; i < result_.rows.size(); ++i) {
      std::vector<double> starts;
      for (const Timer::Times& run : runs) {
        result_.rows[i].overlappedNs.push_back(run.ns[i]);
        starts.push_back(run.startNs[i]);
      }
      result_.rows[i].overlappedStartNs = spreadOf(starts).median;
    }
  }

  // Sharing the device cannot make a pass much quicker than it is alone. Where one seems so, its timestamps were not
  // taken at its start and its end.
  bool isCredible(const Timer::Times& overlapped) const {
    constexpr double kMostMisplaced = 0.02;
    double total = 0;
    double misplaced = 0;
    for (size_t i = 0; i < result_.rows.size(); ++i) {
      const double alone = std::ranges::min(result_.rows[i].isolatedNs);
      total += alone;
      if (overlapped.ns[i] < alone / 2) misplaced += alone - overlapped.ns[i];
    }
    return misplaced <= total * kMostMisplaced;
  }

  void timeCommands() {
    CommandGroups groups(model_, result_.rows, request_.mostSplits);
    if (groups.sections().empty()) return;
    if (!groups.canRefine()) expected_ -= CommandGroups::kRefinements;
    time(groups.sections(), Mode::Isolated);
    while (groups.canRefine()) groups.refine(time(groups.sections(), Mode::Isolated).ns);
    std::vector<std::vector<double>> runs;
    while (runs.size() < request_.samples) runs.push_back(time(groups.sections(), Mode::Isolated).ns);
    result_.splitCosts = groups.deliver(runs);
  }

  const model::Model& model_;
  const model::AccessTable& table_;
  Replayer& replayer_;
  const MeasureRequest& request_;
  Replayer::Run run_;
  Measurements result_;
  size_t expected_ = 1;  // The most replays that it may take.
};

}  // namespace

Measurements measure(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                     const MeasureRequest& request, bool everything) {
  if (request.samples > kMostSamples)
    fail(ErrorCode::InvalidParams, "{} samples are too many: the most is {}", request.samples, kMostSamples);
  std::vector<Measurement> rows = listRows(model, request);
  if (rows.empty() && !everything) return {};

  const std::vector<model::NodeIndex> root{model::kRoot};
  Replayer::Run run = runReaching(model, table, everything || request.commandsOf.empty() ? root : request.commandsOf);
  // A stop inside a batch would have its last pass store what the program discards.
  if (run.stop && run.stop->step < model.steps().size()) run.stop->node = model.steps()[run.stop->step].end;
  if (!rows.empty()) return Measurer(model, table, replayer, request, std::move(run), std::move(rows)).take();
  replayer.run(run);
  return {};
}

}  // namespace vkscope::engine
