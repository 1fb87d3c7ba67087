#include "plugins/profiling/measured.h"

#include <algorithm>
#include <cmath>

namespace vkscope::plugins {
namespace {

using engine::Measurement;

constexpr double kTolerance = 0.15;

uint64_t wholeNs(double ns) { return static_cast<uint64_t>(std::llround(std::max(ns, 0.0))); }

// The time in which any of them runs.
uint64_t busyNs(std::vector<PlacedPass> passes) {
  std::ranges::sort(passes, {}, &PlacedPass::startNs);
  uint64_t busy = 0;
  uint64_t reached = 0;
  for (const PlacedPass& pass : passes) {
    const uint64_t end = pass.startNs + pass.timeNs;
    if (end > reached) busy += end - std::max(reached, pass.startNs);
    reached = std::max(reached, end);
  }
  return busy;
}

}  // namespace

bool Profile::overlapped() const {
  return wantedMode == protocol::TimingMode::Overlapped && askedForOverlap && passes.whyNoTimes.empty() &&
         passes.whyNoOverlap.empty();
}

std::optional<NodeTime> Profile::timeOf(const Measurement& row) const {
  const std::vector<double>& samples = overlapped() && !row.overlappedNs.empty() ? row.overlappedNs : row.isolatedNs;
  if (samples.empty()) return std::nullopt;
  const engine::Spread spread = engine::spreadOf(samples);
  return NodeTime{row.node, wholeNs(spread.median), wholeNs(spread.low), wholeNs(spread.high)};
}

const Measurement* Profile::findPass(model::NodeIndex pass) const {
  const auto found = std::ranges::lower_bound(passes.rows, pass, {}, &Measurement::node);
  return found == passes.rows.end() || found->node != pass ? nullptr : &*found;
}

const std::vector<Measurement>* Profile::findCommands(model::NodeIndex pass) const {
  const auto found = commands.find(pass);
  return found == commands.end() ? nullptr : &found->second;
}

std::vector<PlacedPass> placePasses(const Profile& profile) {
  std::vector<PlacedPass> placed;
  uint64_t end = 0;
  for (const Measurement& row : profile.passes.rows) {
    const std::optional<NodeTime> time = profile.timeOf(row);
    if (!time) continue;
    const uint64_t start = profile.overlapped() && !row.overlappedNs.empty() ? wholeNs(row.overlappedStartNs) : end;
    placed.push_back({&row, start, time->timeNs});
    end = start + time->timeNs;
  }
  return placed;
}

protocol::PartsCheck checkParts(uint64_t partsNs, uint64_t wholeNs, std::string_view parts, std::string_view whole,
                                std::string_view shorter, std::string_view longer) {
  const double ratio = static_cast<double>(partsNs) / static_cast<double>(std::max<uint64_t>(wholeNs, 1));
  const bool addsUp = partsNs == wholeNs || std::abs(ratio - 1) <= kTolerance;
  std::string message = text("The {} add up to {:.0f}% of {}.", parts, partsNs == wholeNs ? 100 : ratio * 100, whole);
  if (!addsUp) message += text(" {}", ratio < 1 ? shorter : longer);
  return {partsNs, wholeNs, addsUp, message};
}

std::vector<std::string> gapsIn(const std::vector<Measurement>& rows, std::string_view noun, std::string_view plural) {
  std::map<std::pair<std::string_view, std::string_view>, uint64_t> counts;
  for (const Measurement& row : rows) {
    if (!row.whyNoTime.empty()) ++counts[{"time", row.whyNoTime}];
    if (!row.whyNoCounters.empty()) ++counts[{"counters", row.whyNoCounters}];
  }
  std::vector<std::string> gaps;
  gaps.reserve(counts.size());
  for (const auto& [gap, count] : counts)
    gaps.push_back(text("No {} for {}. {}", gap.first, counted(count, noun, plural), gap.second));
  return gaps;
}

protocol::ProfileInfo describeProfile(const Profile& profile) {
  const engine::Measurements& passes = profile.passes;
  protocol::ProfileInfo info{
      .device = profile.device,
      .driver = profile.driver,
      .software = profile.software,
      .mode = profile.overlapped() ? protocol::TimingMode::Overlapped : protocol::TimingMode::Isolated,
      .cached = profile.cached,
      .passes = passes.rows.size(),
      .passesWithCommands = profile.commands.size(),
      .notes = profile.warnings};
  uint64_t translated = 0;
  uint64_t mediansNs = 0;
  uint64_t intervalsNs = 0;
  if (passes.whyNoStatistics.empty()) info.vertices = 0;
  for (const Measurement& row : passes.rows) {
    info.repeats = std::max(info.repeats, static_cast<uint32_t>(row.isolatedNs.size()));
    translated += row.translated;
    const NodeTime time = profile.timeOf(row).value_or(NodeTime{});
    mediansNs += time.timeNs;
    intervalsNs += time.highNs - time.lowNs;
    if (info.vertices) *info.vertices += row[engine::Counter::Vertices].value_or(0);
  }

  if (passes.whyNoTimes.empty()) info.gpuTimeNs = busyNs(placePasses(profile));
  if (info.gpuTimeNs && !passes.wholeNs.empty() && !passes.rows.empty())
    info.check = checkParts(*info.gpuTimeNs, wholeNs(engine::spreadOf(passes.wholeNs).median), "passes",
                            "a replay with no queries between them",
                            "The rest lies between passes, in barriers and state, or the device was busy.",
                            "Passes overlap in the program, are too short to time apart, or the device was busy.");

  for (const std::string* why : {&passes.whyNoTimes, &passes.whyNoStatistics, &passes.whyNoSamplesPassed})
    if (!why->empty()) info.missing.push_back(*why);
  std::ranges::copy(gapsIn(passes.rows, "pass", "passes"), std::back_inserter(info.missing));
  if (info.gpuTimeNs && info.mode != profile.wantedMode)
    info.notes.push_back("Passes are timed in isolation. " +
                         (profile.askedForOverlap ? passes.whyNoOverlap : "Their overlap has not been measured yet."));
  if (intervalsNs > mediansNs)
    info.notes.emplace_back("Times vary between runs by more than their own size. Measure afresh on an idle machine.");
  if (translated > 0)
    info.notes.push_back(text("The shaders of {} translate device addresses, so they run slower than in the program.",
                              counted(translated, "pass", "passes")));
  return info;
}

}  // namespace vkscope::plugins
