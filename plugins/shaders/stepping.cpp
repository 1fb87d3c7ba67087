// shader/run and shader/variables.
#include "plugins/shaders/stepping.h"

#include <algorithm>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/recent.h"
#include "plugins/shaders/expression.h"
#include "protocol/parts/shader_variables.h"

namespace vkscope::plugins::shaders {
namespace {

using protocol::Motion;
using protocol::StopReason;

struct StoppedRun {
  std::shared_ptr<const SteppedRun> run;
  RunState state;
};

// Each value keeps what its key points to.
using RecentRuns = Recent<std::pair<const Recording*, size_t>, SteppedRun, 2>;
using RecentStops = Recent<std::pair<const SteppedRun*, uint64_t>, StoppedRun, 1>;

void checkPlace(const SteppedRun& run, uint64_t place) {
  if (place > run.steps.size())
    fail(ErrorCode::InvalidParams, "the run has no step {}: {} is its end", place, run.steps.size());
}

// The steps at which it stops, in order. A condition that can be worked out at no visit is most likely mistyped, so it
// stops at all of them, and `problem` says why.
std::vector<uint64_t> stopsOf(const SteppedRun& run, const protocol::ShaderBreakpoint& breakpoint,
                              std::string& problem) {
  std::vector<uint64_t> visits;
  for (const spirv::Step& step : run.steps)
    if (step.line.line == breakpoint.line && run.recording->lines.files.at(step.line.file).name == breakpoint.file &&
        !run.resumes(step.index))
      visits.push_back(step.index);
  if (!breakpoint.condition) return visits;
  checkSyntax(*breakpoint.condition);
  RunState state(run);
  std::vector<uint64_t> stops;
  size_t failures = 0;
  for (const uint64_t visit : visits) {
    state.advanceTo(visit);
    try {
      if (holds(state, *breakpoint.condition)) stops.push_back(visit);
    } catch (const Error& error) {
      if (++failures == visits.size())
        problem = text("The condition \"{}\" cannot be worked out: {}.", *breakpoint.condition, error.what());
    }
  }
  return problem.empty() ? stops : visits;
}

// Places are signed here: -1 is before the first step.
int64_t targetOf(const SteppedRun& run, int64_t from, Motion motion) {
  const auto end = static_cast<int64_t>(run.steps.size());
  if (motion == Motion::Forward || motion == Motion::Reverse) return motion == Motion::Forward ? end : -1;
  if (motion == Motion::In || from < 0) return std::min(from + 1, end);
  const uint32_t depth = run.stepAt(from).depth;
  const int64_t way = motion == Motion::Back ? -1 : 1;
  for (int64_t place = from + way; place >= 0 && place < end; place += way) {
    const uint32_t there = run.steps[place].depth;
    // Leaving a function forwards stops in the rest of the line that called it.
    if ((there < depth && way > 0) || (motion != Motion::Out && there <= depth && !run.resumes(place))) return place;
  }
  return way > 0 ? end : -1;
}

protocol::ShaderStop runShader(Context& context, const protocol::RunShaderParams& params) {
  Session& session = context.session(params.trace);
  const auto [choice, kept] = findRun(context, session, params.choice);
  const SteppedRun& run = *kept;
  const Recording& recording = *run.recording;
  if (params.from) checkPlace(run, *params.from);
  const auto end = static_cast<int64_t>(run.steps.size());
  const bool isForward = params.motion != Motion::Back && params.motion != Motion::Reverse;
  const int64_t outside = isForward ? -1 : end;
  const int64_t from = params.from ? static_cast<int64_t>(*params.from) : outside;
  int64_t target = targetOf(run, from, params.motion);

  protocol::ShaderStop stop{.shader = choice.id,
                            .title = recording.runs[run.run].title,
                            .total = run.steps.size(),
                            .reason = StopReason::Step,
                            .warnings = allWarnings(session.model(), recording.warnings)};
  std::vector<std::string> problems(params.breakpoints ? params.breakpoints->size() : 0);
  for (uint32_t index = 0; index < problems.size(); ++index) {
    const std::vector<uint64_t> stops = stopsOf(run, (*params.breakpoints)[index], problems[index]);
    const auto edge = std::ranges::lower_bound(stops, static_cast<uint64_t>(isForward ? from + 1 : from));
    if (edge == (isForward ? stops.end() : stops.begin())) continue;
    const auto met = static_cast<int64_t>(isForward ? *edge : *std::prev(edge));
    if (isForward ? met > target : met < target) continue;
    if (met != target) stop.breakpoints.clear();
    target = met;
    stop.breakpoints.push_back(index);
    stop.reason = StopReason::Breakpoint;
  }
  for (const uint32_t index : stop.breakpoints)
    if (!problems[index].empty()) stop.warnings.push_back(problems[index]);
  if (target < 0) stop.reason = StopReason::Start;
  if (target == end) stop.reason = StopReason::End;
  if (target == end && recording.found.runs[run.run].cutShort) stop.warnings.push_back(recording.whyCutShort(run.run));
  stop.moreLogs = recording.moreLogs(run.run);
  stop.step = static_cast<uint64_t>(std::max<int64_t>(target, 0));
  for (const spirv::Step* step = &run.stepAt(stop.step); step;
       step = step->caller ? &run.steps[*step->caller] : nullptr)
    stop.frames.push_back({.function = spirv::functionNameOf(recording.sites, *step),
                           .file = recording.lines.files.at(step->line.file).name,
                           .line = step->line.line});
  return stop;
}

protocol::ShaderVariable describe(const ValueShapes& shapes, const std::string& name, const std::string& expression,
                                  const ValueTree& value) {
  return {.name = name,
          .expression = expression,
          .type = shapes[value.type].name,
          .value = shapes.spell(value),
          .parts = value.parts.empty() ? 0 : shapes.partsOf(value).size()};
}

protocol::ShaderVariables listVariables(Context& context, const protocol::ListShaderVariablesParams& params) {
  if (params.scope && params.expression) fail(ErrorCode::InvalidParams, R"(give "scope" or "expression", not both)");
  Session& session = context.session(params.trace);
  const auto run = findRun(context, session, params.choice).run;
  checkPlace(*run, params.step);
  const auto stopped = session.state<RecentStops>().get({run.get(), params.step}, [&] {
    StoppedRun made{run, RunState(*run)};
    made.state.advanceTo(params.step);
    return made;
  });
  const RunState& state = stopped->state;
  if (params.frame >= state.frames())
    fail(ErrorCode::InvalidParams, "step {} has no frame {}: it has {}", params.step, params.frame,
         counted(state.frames(), "frame"));

  protocol::ShaderVariables answer;
  if (params.expression) {
    const ValueTree whole = evaluate(state, params.frame, *params.expression);
    answer.whole = describe(run->shapes, *params.expression, *params.expression, whole);
    for (const ValueShapes::Part& part : run->shapes.partsOf(whole)) {
      if (!onPage(params, answer.total++)) continue;
      const auto known = whole.parts.find(part.key);
      const ValueTree unknown{part.type};
      answer.variables.push_back(describe(run->shapes, part.key.second, nameOfPart(*params.expression, part.key.second),
                                          known == whole.parts.end() ? unknown : known->second));
    }
    return answer;
  }
  const protocol::ShaderScope scope = params.scope.value_or(protocol::ShaderScope::Locals);
  const bool isLocal = scope == protocol::ShaderScope::Locals;
  for (const auto& [name, value] :
       isLocal ? state.locals(params.frame) : state.globals(scope == protocol::ShaderScope::Globals)) {
    if (!onPage(params, answer.total++)) continue;
    const bool isHidden = !isLocal && state.find(params.frame, name) != value;
    answer.variables.push_back(describe(run->shapes, name, isHidden ? "@" + name : name, *value));
  }
  return answer;
}

}  // namespace

FoundRun findRun(Context& context, Session& session, const protocol::ShaderChoice& asked) {
  const auto params = protocol::decode<protocol::DebugShaderParams>(protocol::encode(asked));
  if (!params) fail(ErrorCode::InvalidParams, "{}", params.fault().message);
  const Choice choice(session.model(), params.value());
  const auto recording = recordingOf(session, choice, context.beginLongWork());
  const size_t run = chooseRun(*recording, choice, asked.run);
  return {choice, session.state<RecentRuns>().get({recording.get(), run},
                                                  [&] { return SteppedRun(recording, run, choice.stage); })};
}

void addSteppingMethods(Methods& methods) {
  methods.add<protocol::RunShader>(runShader);
  methods.add<protocol::ListShaderVariables>(listVariables);
  addBreakpointMethod(methods);
}

}  // namespace vkscope::plugins::shaders
