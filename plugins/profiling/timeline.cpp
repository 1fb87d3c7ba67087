#include "plugins/profiling/timeline.h"

#include <algorithm>

#include "plugins/profiling/counter_columns.h"
#include "plugins/profiling/profiler.h"
#include "plugins/profiling/shares.h"
#include "plugins/profiling/trace_events.h"
#include "plugins/sdk/methods.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins {
namespace {

using model::NodeIndex;
using protocol::FigureBasis;
using protocol::TimelineSpan;
using protocol::TimelineTrack;
using protocol::TimelineTrackKind;

static_assert(static_cast<int>(protocol::PassKind::Transfer) == static_cast<int>(TimelineTrackKind::Transfer),
              "the schemas list these in the same order");

void addQueueTracks(const model::Model& model, const std::vector<PlacedPass>& passes,
                    protocol::ProfileTimeline& timeline) {
  const model::Tree& tree = model.tree();
  std::map<std::pair<api::Id, protocol::PassKind>, std::vector<TimelineSpan>> spans;
  for (const PlacedPass& pass : passes) {
    const NodeIndex node = pass.row->node;
    spans[{pass.row->queue, kindOfPass(tree, node)}].push_back(
        {tree.path(node), tree.label(node), pass.startNs, pass.timeNs, commandsOf(tree, node).size()});
  }
  for (auto& [key, ofTrack] : spans) {
    constexpr std::array kLabels{"Render", "Compute", "Transfer"};
    timeline.tracks.push_back({.kind = static_cast<TimelineTrackKind>(key.second),
                               .label = kLabels.at(static_cast<size_t>(key.second)),
                               .group = model.nameOf(key.first),
                               .spans = std::move(ofTrack)});
  }
}

void addFrames(const model::Tree& tree, const std::vector<PlacedPass>& passes, protocol::ProfileTimeline& timeline) {
  NodeIndex last = model::kRoot;
  for (const PlacedPass& pass : passes) {
    const NodeIndex frame = model::enclosing(tree, pass.row->node, model::NodeKind::Frame);
    if (frame == model::kRoot) continue;
    if (frame != std::exchange(last, frame))
      timeline.frames.push_back({tree.path(frame), tree.label(frame), pass.startNs});
    TimelineSpan& span = timeline.frames.back();
    const uint64_t end = std::max(span.startNs + span.timeNs, pass.startNs + pass.timeNs);
    span.startNs = std::min(span.startNs, pass.startNs);
    span.timeNs = end - span.startNs;
    span.commands += commandsOf(tree, pass.row->node).size();
  }
}

void addPipelineTracks(Session& session, const Profile& profile, const std::vector<PlacedPass>& passes,
                       protocol::ProfileTimeline& timeline) {
  const model::Tree& tree = session.model().tree();
  const auto& pipelines = session.state<Pipelines>();
  std::map<std::string, std::vector<TimelineSpan>> spans;
  for (const PlacedPass& pass : passes) {
    const bool mixed = !onlyPipelineOf(session, pass.row->node);
    uint64_t now = pass.startNs;
    const Pipeline* merging = nullptr;
    for (const CommandShare& share : shareOut(tree, profile, pass.row->node)) {
      const Pipeline* pipeline = pipelines.usedBy(share.node);
      if (pipeline && pipeline == merging && !share.own) {
        TimelineSpan& span = spans[pipeline->node.path].back();
        span.timeNs += share.timeNs;
        const bool draws = tree[share.node].kind == model::NodeKind::Draw;
        span.label = draws ? counted(++span.commands, "draw") : counted(++span.commands, "dispatch", "dispatches");
      } else if (pipeline) {
        spans[pipeline->node.path].push_back({tree.path(share.node), tree.label(share.node), now, share.timeNs, 1,
                                              mixed && !share.own ? FigureBasis::Estimated : FigureBasis::Measured});
      }
      merging = share.own ? nullptr : pipeline;
      now += share.timeNs;
    }
  }
  for (const protocol::PipelineTime& pipeline : pipelineTimes(session, profile))
    timeline.tracks.push_back(
        {TimelineTrackKind::Pipeline, pipeline.label, "Pipelines", pipeline.path, std::move(spans[pipeline.path])});
}

void addCounterTracks(const model::Model& model, const Profile& profile, std::vector<PlacedPass> passes,
                      protocol::ProfileTimeline& timeline) {
  std::ranges::stable_sort(passes, {}, &PlacedPass::startNs);
  std::vector<const engine::Measurement*> rows;
  rows.reserve(passes.size());
  for (const PlacedPass& pass : passes) rows.push_back(pass.row);
  for (const CounterValues& column : standardCounters(model, profile, protocol::CounterSet::All, rows)) {
    protocol::CounterTrack track{describeColumn(column)};
    if (track.counter.id == "time" || track.counter.maximum.value_or(0) == 0) continue;
    for (size_t index = 0; index < passes.size(); ++index)
      if (const std::optional<double> value = column.values[index])
        track.samples.push_back({passes[index].startNs, passes[index].timeNs, *value});
    timeline.counters.push_back(std::move(track));
  }
}

protocol::ProfileTimeline getTimeline(Context& context, const protocol::GetProfileTimelineParams& params) {
  Session& session = context.session(params.trace);
  const auto profile = Profiler::of(context, session).measure(context.beginLongWork());
  const std::vector<PlacedPass> passes = placePasses(*profile);
  protocol::ProfileTimeline timeline{.profile = describeProfile(*profile)};
  for (const PlacedPass& pass : passes) timeline.durationNs = std::max(timeline.durationNs, pass.startNs + pass.timeNs);
  addFrames(session.model().tree(), passes, timeline);
  addQueueTracks(session.model(), passes, timeline);
  addPipelineTracks(session, *profile, passes, timeline);
  addCounterTracks(session.model(), *profile, passes, timeline);
  for (TimelineTrack& track : timeline.tracks) std::ranges::stable_sort(track.spans, {}, &TimelineSpan::startNs);
  return timeline;
}

protocol::ProfileRange getRange(Context& context, const protocol::GetProfileRangeParams& params) {
  if (params.endNs < params.startNs)
    fail(ErrorCode::InvalidParams, "the range ends at {} ns, before it starts at {} ns", params.endNs, params.startNs);
  protocol::ProfileRange range{.durationNs = params.endNs - params.startNs};
  for (const TimelineTrack& track : getTimeline(context, {params.trace}).tracks) {
    protocol::RangeRow pipeline{track.pipeline.value_or(""), track.label, track.kind};
    for (const TimelineSpan& span : track.spans) {
      const uint64_t from = std::max(span.startNs, params.startNs);
      const uint64_t to = std::min(span.startNs + span.timeNs, params.endNs);
      if (from >= to) continue;
      if (!track.pipeline) range.passes.push_back({span.path, span.label, track.kind, to - from});
      pipeline.timeNs += to - from;
      if (span.basis == FigureBasis::Estimated) pipeline.basis = span.basis;
    }
    if (track.pipeline && pipeline.timeNs > 0) range.pipelines.push_back(pipeline);
  }
  for (std::vector<protocol::RangeRow>* rows : {&range.passes, &range.pipelines}) {
    for (protocol::RangeRow& row : *rows)
      row.share = static_cast<double>(row.timeNs) / static_cast<double>(range.durationNs);
    std::ranges::stable_sort(*rows, std::greater(), &protocol::RangeRow::timeNs);
  }
  return range;
}

protocol::TraceEventText exportTimeline(Context& context, const protocol::ExportProfileTimelineParams& params) {
  const protocol::ProfileTimeline timeline = getTimeline(context, {params.trace});
  if (!timeline.profile.gpuTimeNs)
    fail(ErrorCode::Unsupported, "there is no timeline to export. {}", timeline.profile.missing.at(0));
  return {toTraceEvents(timeline)};
}

}  // namespace

void addTimelineMethods(Methods& methods) {
  methods.add<protocol::GetProfileTimeline>(getTimeline);
  methods.add<protocol::GetProfileRange>(getRange);
  methods.add<protocol::ExportProfileTimeline>(exportTimeline);
}

}  // namespace vkscope::plugins
