#include "plugins/profiling/times.h"

#include <algorithm>

#include "plugins/profiling/profiler.h"
#include "plugins/profiling/shares.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins {
namespace {

using engine::Measurement;

protocol::ProfileStatus start(Context& context, const protocol::StartProfileParams& params) {
  Profiler& profiler = Profiler::of(context, context.session(params.trace));
  profiler.choose(params.mode, params.afresh);
  profiler.start(params.commands);
  return profiler.status();
}

protocol::ProfileStatus cancel(Context& context, const protocol::CancelProfileParams& params) {
  Profiler& profiler = Profiler::of(context, context.session(params.trace));
  profiler.cancel();
  return profiler.status();
}

protocol::ProfileStatus status(Context& context, const protocol::GetProfileStatusParams& params) {
  return Profiler::of(context, context.session(params.trace)).status();
}

// The rows of one list that have a time.
class TimeList {
 public:
  TimeList(Session& session, const Profile& profile, const std::vector<Measurement>& rows) : session_(session) {
    for (const Measurement& row : rows) {
      const std::optional<NodeTime> time = profile.timeOf(row);
      if (!time) continue;
      timed_.emplace_back(&row, *time);
      sumNs_ += time->timeNs;
    }
  }

  uint64_t size() const { return timed_.size(); }
  uint64_t sumNs() const { return sumNs_; }

  std::optional<protocol::TimeRow> find(model::NodeIndex node) const {
    const auto found = std::ranges::find(timed_, node, [](const Timed& each) { return each.second.node; });
    return found == timed_.end() ? std::nullopt : std::optional(describe(*found));
  }

  std::vector<protocol::TimeRow> page(const auto& params) {
    if (params.sortBy == protocol::TimeOrder::Time)
      std::ranges::stable_sort(timed_, std::greater(), [](const Timed& each) { return each.second.timeNs; });
    std::vector<protocol::TimeRow> rows;
    for (size_t index = 0; index < timed_.size(); ++index)
      if (onPage(params, index)) rows.push_back(describe(timed_[index]));
    return rows;
  }

 private:
  using Timed = std::pair<const Measurement*, NodeTime>;

  protocol::TimeRow describe(const Timed& timed) const {
    const auto& [measurement, time] = timed;
    const model::Tree& tree = session_.model().tree();
    protocol::TimeRow row{.path = tree.path(time.node),
                          .label = tree.label(time.node),
                          .kind = kindOfPass(tree, passAround(tree, time.node)),
                          .timeNs = time.timeNs,
                          .lowNs = time.lowNs,
                          .highNs = time.highNs,
                          .share = sumNs_ ? static_cast<double>(time.timeNs) / static_cast<double>(sumNs_) : 0};
    if (const Pipeline* pipeline = onlyPipelineOf(session_, time.node)) {
      row.pipeline = pipeline->node.path;
      row.pipelineLabel = pipeline->node.label;
    }
    if (measurement->translated) row.note = "Its shaders translate device addresses, which slows them.";
    if (measurement->timedAmong > 1) {
      row.basis = protocol::FigureBasis::Estimated;
      row.note = text("An equal part of the time of {} neighbours.{}{}", measurement->timedAmong, row.note ? " " : "",
                      row.note.value_or(""));
    }
    return row;
  }

  Session& session_;
  std::vector<Timed> timed_;
  uint64_t sumNs_ = 0;
};

protocol::PassTimes listPasses(Context& context, const protocol::ListPassTimesParams& params) {
  Session& session = context.session(params.trace);
  if (params.afresh && !params.measure) fail(ErrorCode::InvalidParams, R"("afresh" needs "measure" to be true)");
  Profiler& profiler = Profiler::of(context, session);
  profiler.choose(params.mode, params.afresh);
  const auto profile = params.measure ? profiler.measure(context.beginLongWork()) : profiler.known();
  if (!profile) return {};
  TimeList list(session, *profile, profile->passes.rows);
  return {list.page(params), list.size(), describeProfile(*profile)};
}

protocol::CommandTimes listCommands(Context& context, const protocol::ListCommandTimesParams& params) {
  Session& session = context.session(params.trace);
  const model::NodeIndex pass = findPassAround(session.model().tree(), params.node);
  const auto profile = Profiler::of(context, session).measure(context.beginLongWork(), {pass});
  const std::vector<Measurement>* rows = profile->findCommands(pass);
  if (!rows) return {};
  TimeList list(session, *profile, *rows);
  protocol::CommandTimes times{.rows = list.page(params),
                               .total = list.size(),
                               .pass = TimeList(session, *profile, profile->passes.rows).find(pass),
                               .notes = gapsIn(*rows, "command", "commands")};
  if (!profile->passes.whyNoTimes.empty()) times.notes.push_back(profile->passes.whyNoTimes);
  if (times.pass && list.size() > 0)
    times.check = checkParts(list.sumNs(), times.pass->timeNs, "commands", "their pass",
                             "The rest is the pass's own loads, clears and stores, or the device was busy.",
                             "Commands overlap in the pass, are too short to time apart, or the device was busy.");
  return times;
}

protocol::PipelineTimes listPipelines(Context& context, const protocol::ListPipelineTimesParams& params) {
  Session& session = context.session(params.trace);
  Profiler& profiler = Profiler::of(context, session);
  const auto profile = params.measure ? profiler.measure(context.beginLongWork(),
                                                         mixedPasses(session, allPasses(session.model().tree())))
                                      : profiler.known();
  protocol::PipelineTimes times;
  if (!profile) return times;
  for (protocol::PipelineTime& row : pipelineTimes(session, *profile))
    if (onPage(params, times.total++)) times.rows.push_back(std::move(row));
  return times;
}

}  // namespace

void addTimeMethods(Methods& methods) {
  methods.add<protocol::StartProfile>(start);
  methods.add<protocol::CancelProfile>(cancel);
  methods.add<protocol::GetProfileStatus>(status);
  methods.add<protocol::ListPassTimes>(listPasses);
  methods.add<protocol::ListCommandTimes>(listCommands);
  methods.add<protocol::ListPipelineTimes>(listPipelines);
}

}  // namespace vkscope::plugins
