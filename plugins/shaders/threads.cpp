#include "plugins/shaders/threads.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/exact_number.h"
#include "plugins/shaders/neighbourhood.h"
#include "plugins/shaders/stepping.h"
#include "protocol/spelling.h"
#include "replay/engine/task.h"

namespace vkscope::plugins::shaders {
namespace {

using spirv::Step;
using spirv::StepValue;
using spirv::ValueType;

// Two probes may make the driver round differently.
constexpr double kRounding = 1e-3;

const Step& stepOf(const SteppedRun& run, uint64_t index) {
  if (index >= run.steps.size())
    fail(ErrorCode::InvalidParams, "the run has no step {}: its last is {}", index, run.steps.size() - 1);
  return run.steps[index];
}

// The step that called its function, past any calls that were inlined. Null in the entry point.
const Step* realCallerOf(const SteppedRun& run, const Step& step) {
  const Step* caller = &step;
  while (caller && caller->function == step.function) caller = caller->caller ? &run.steps[*caller->caller] : nullptr;
  return caller;
}

// From the entry point's down to this one.
std::vector<const Step*> stackOf(const SteppedRun& run, const Step& step) {
  std::vector<const Step*> stack;
  for (const Step* each = &step; each; each = realCallerOf(run, *each)) stack.insert(stack.begin(), each);
  return stack;
}

// The same for two steps of two runs only if they are one place, reached by the same calls in the same iterations.
std::vector<size_t> wayTo(const SteppedRun& run, const Step& step) {
  std::vector<size_t> way{step.site, step.depth};
  for (const Step* each = &step; each; each = realCallerOf(run, *each)) {
    way.push_back(each->call);
    way.insert(way.end(), each->iterations.begin(), each->iterations.end());
  }
  return way;
}

const StepValue& valueNamed(const Step& step, const std::string& name, bool isRead) {
  std::vector<std::string_view> names;
  for (const std::vector<StepValue>* values : {&step.writes, &step.reads}) {
    if (isRead && values == &step.writes) continue;
    for (const StepValue& each : *values) {
      if (each.name == name) return each;
      names.emplace_back(each.name);
    }
  }
  fail(ErrorCode::InvalidParams, "step {} has no value \"{}\"{}", step.index, protocol::shortened(name),
       names.empty() ? ": it has none" : protocol::suggestion(name, names));
}

// A step takes a structure apart. These are the members and elements that the rest of the value's name goes through.
spirv::Words partNamed(const spirv::ValueTypes& types, const spirv::StepSite& site, std::string_view name) {
  for (const spirv::StepSite::Part& part : site.name) {
    name.remove_prefix(std::min(part.text.size(), name.size()));
    if (part.index.id) name.remove_prefix(name.find(']') + 1);
  }
  spirv::Words indices;
  for (const ValueType* type = &types[site.value.type]; !name.empty();) {
    if (name.starts_with('.')) name.remove_prefix(1);
    uint32_t index = 0;
    size_t length = 0;
    if (type->kind == ValueType::Kind::Array) {
      length = name.find(']') + 1;
      index = static_cast<uint32_t>(std::stoul(std::string(name.substr(1))));
    }
    for (uint32_t i = 0; i < type->members.size(); ++i)
      if (const std::string& member = type->members[i].name; member.size() > length && name.starts_with(member))
        std::tie(index, length) = std::pair(i, member.size());
    if (length == 0) fail(ErrorCode::Unsupported, "the part \"{}\" of that value cannot be found", name);
    indices.push_back(index);
    name.remove_prefix(length);
    type = &types[type->members.empty() ? type->element : type->members[index].type];
  }
  return indices;
}

spirv::Scalar scalarOf(const spirv::ValueTypes& types, spirv::TypeIndex type) {
  while (types[type].kind == ValueType::Kind::Array) type = types[type].element;
  return types[type].scalar;
}

// With no value, the place is the step's beginning.
void aim(engine::ThreadTask& task, const SteppedRun& run, const Step& step, const StepValue* value) {
  const spirv::StepSites& sites = run.recording->sites;
  const spirv::StepSite& site = sites.sites[value ? value->site : step.site];
  std::vector<const Step*> stack = stackOf(run, step);
  // The caller logs the arguments.
  if (site.kind == spirv::StepSite::Kind::Argument) stack.pop_back();
  for (uint32_t depth = 0; depth < stack.size(); ++depth) {
    if (depth > 0) task.site.calls.push_back(sites.sites[stack[depth]->call].instruction);
    for (const size_t merge : stack[depth]->loops) task.site.loops.push_back({depth, merge});
    task.iterations.insert(task.iterations.end(), stack[depth]->iterations.begin(), stack[depth]->iterations.end());
  }
  task.site.before = site.before;
  if (!value) return;
  const bool isWide = spirv::sizeOf(scalarOf(sites.types, value->type)) > sizeof(uint32_t);
  task.site.value = site.value.id;
  task.site.isPointed = site.value.isPointed;
  task.site.part = partNamed(sites.types, site, value->name);
  task.site.words = static_cast<uint32_t>(value->numbers.size() * (isWide ? 2 : 1));
}

bool isClose(const spirv::Number& a, const spirv::Number& b) {
  if (!std::holds_alternative<double>(a)) return a == b;
  const auto [x, y] = std::pair(spirv::toDouble(a), spirv::toDouble(b));
  return x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) <= kRounding * std::max(1.0, std::abs(x));
}

protocol::ShaderThreads listThreads(Context& context, const protocol::ListShaderThreadsParams& params) {
  Session& session = context.session(params.trace);
  const FoundRun found = findRun(context, session, params.choice);
  const SteppedRun& run = *found.run;
  const Recording& recording = *run.recording;
  const Step& step = stepOf(run, params.step);
  const StepValue* value = params.variable ? &valueNamed(step, *params.variable, params.read) : nullptr;

  std::vector<spirv::Identity> identities(recording.found.runs.size());
  std::ranges::transform(recording.found.runs, identities.begin(), &engine::StepRuns::Run::identity);
  Neighbourhood around(found.choice, std::move(identities), run.run, recording.found.primitives,
                       static_cast<uint32_t>(params.side));
  const engine::StepTask& chosen = found.choice.task;
  engine::ThreadTask task{chosen.action, chosen.owner, chosen.stage, around.first, around.extent};
  aim(task, run, step, value);
  protocol::ShaderThreads answer{.title = around.title};
  const engine::Threads threads = engine::runTask(*session.worker(), task, context.beginLongWork(), &answer.warnings);

  const spirv::Scalar scalar = value ? scalarOf(recording.sites.types, value->type) : spirv::Scalar::Bool;
  std::vector<Neighbourhood::Cell> cells = around.arrange(threads, params.choice.node, answer.warnings);
  if (std::ranges::none_of(cells, &Neighbourhood::Cell::isCurrent))
    fail(ErrorCode::Unsupported, "the chosen invocation was not logged again{}",
         threads.leftOut ? ": too many lie around it. Ask for a smaller \"side\"" : "");
  bool repeats = false;
  for (Neighbourhood::Cell& cell : cells) {
    std::vector<spirv::Number> numbers;
    for (std::span<const uint32_t> words = cell.thread->words; cell.described.ran && !words.empty();)
      numbers.push_back(spirv::takeNumber(scalar, words));
    if (!numbers.empty()) cell.described.numbers.emplace();
    for (const spirv::Number& each : numbers)
      cell.described.numbers->push_back(scalar == spirv::Scalar::Bool ? exactNumber(spirv::toDouble(each))
                                                                      : protocol::Json{spellNumber(scalar, each)});
    if (cell.isCurrent) {
      answer.current = static_cast<uint32_t>(answer.threads.size());
      repeats = cell.described.ran && (!value || std::ranges::equal(numbers, value->numbers, isClose));
    }
    answer.threads.push_back(std::move(cell.described));
  }
  if (!repeats)
    answer.warnings.emplace_back(
        "This is another run of the command, in which the chosen invocation did otherwise. The "
        "shader may depend on the order of its threads.");
  if (value) answer.type = recording.sites.types[value->type].name;
  std::tie(answer.width, answer.height) = std::pair(around.width, around.height);
  answer.warnings = allWarnings(session.model(), answer.warnings);
  return answer;
}

protocol::SameStep findSameStep(Context& context, const protocol::FindSameStepParams& params) {
  Session& session = context.session(params.trace);
  const FoundRun from = findRun(context, session, params.choice);
  const uint64_t wanted = stepOf(*from.run, params.step).index;
  const FoundRun to = findRun(context, session, params.other);
  if (to.choice.id != from.choice.id)
    fail(ErrorCode::InvalidParams, "the two invocations run different shaders, {} and {}", from.choice.id,
         to.choice.id);
  std::map<std::vector<size_t>, uint64_t> ways;
  for (const Step& each : to.run->steps) ways.try_emplace(wayTo(*to.run, each), each.index);
  for (uint64_t after = wanted + 1; after > 0; --after)
    if (const auto same = ways.find(wayTo(*from.run, from.run->steps[after - 1])); same != ways.end())
      return {.step = same->second, .ran = after > wanted};
  return {.step = 0, .ran = false};
}

}  // namespace

void addThreadMethods(Methods& methods) {
  methods.add<protocol::ListShaderThreads>(listThreads);
  methods.add<protocol::FindSameStep>(findSameStep);
}

}  // namespace vkscope::plugins::shaders
