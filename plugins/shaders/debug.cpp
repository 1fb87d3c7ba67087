// shader/debug and shader/checkProbe.
#include <algorithm>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/exact_number.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/recent.h"
#include "plugins/shaders/choice.h"
#include "plugins/shaders/faults.h"
#include "plugins/shaders/origin/origin.h"
#include "plugins/shaders/recording.h"
#include "plugins/shaders/shaders.h"
#include "plugins/shaders/stepping.h"
#include "protocol/source_files.h"
#include "protocol/spelling.h"
#include "replay/base/file.h"
#include "replay/engine/task.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/disassembly.h"
#include "replay/spirv/step_reader.h"

namespace vkscope::plugins {
namespace {

using shaders::Choice;
using shaders::Recording;
using spirv::Scalar;
using spirv::ValueType;

using RecentRecordings = Recent<std::pair<std::string, engine::StepTask>, Recording, 4>;  // By device.

// The device begins them in any order, and may shade one vertex more than once.
void putInOrder(std::vector<engine::StepRuns::Run>& runs, VkShaderStageFlagBits stage) {
  // Of a fragment, only the primitive counts.
  const auto place = [&](const engine::StepRuns::Run& run) {
    return stage == VK_SHADER_STAGE_FRAGMENT_BIT ? spirv::Identity{run.identity[2]} : run.identity;
  };
  std::ranges::stable_sort(runs, {}, place);
  if (stage != VK_SHADER_STAGE_VERTEX_BIT && stage != VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT) return;
  const auto same = [](const auto& a, const auto& b) { return a.identity == b.identity && a.words == b.words; };
  runs.erase(std::ranges::unique(runs, same).begin(), runs.end());
}

Recording record(Session& session, const Choice& choice, const Monitor& monitor) {
  const std::optional<spirv::Module> module = spirv::Module::parse(choice.stage.code);
  const std::optional<size_t> entry = module ? model::entryOf(choice.stage, spirv::ControlFlow(*module)) : std::nullopt;
  if (!module || !entry)
    fail(ErrorCode::Unsupported, "{} cannot be debugged: the trace does not have its SPIR-V", choice.id);
  Recording made{{*module, *entry, model::specialisationOf(choice.stage), choice.task.purpose}};
  made.logs = choice.task.logs;
  made.found = engine::runTask(*session.worker(), choice.task, monitor, &made.warnings);
  if (made.found.runs.empty()) choice.refuse(made.found);
  made.lines = made.sites.source ? *made.sites.source : spirv::disassemble(*module);
  putInOrder(made.found.runs, choice.stage.stage);
  for (const engine::StepRuns::Run& run : made.found.runs) {
    protocol::ShaderInvocation& one = made.runs.emplace_back(choice.describe(run.identity, made.found.primitives));
    one.discards = spirv::readSteps(made.sites, made.lines.lines, run.words, {}).discards;
  }
  if (made.found.leftOut)
    made.warnings.push_back(text("{} more invocations fit this choice, and are left out.", made.found.leftOut));
  return made;
}

template <class Spell>
std::string arrayOf(uint64_t count, const Spell& next) {
  std::string items;
  for (uint64_t i = 0; i < count; ++i) items.append(i ? "," : "").append(next());
  return text("[{}]", items);
}

std::string spellValue(const spirv::ValueTypes& types, const ValueType& type, const spirv::Number*& next) {
  if (type.kind == ValueType::Kind::Array)
    return arrayOf(type.length.value_or(0), [&] { return spellValue(types, types[type.element], next); });
  const auto number = [&] { return shaders::spellNumber(type.scalar, *next++); };
  const auto column = [&] { return type.rows > 1 ? arrayOf(type.rows, number) : number(); };
  return type.columns > 1 ? arrayOf(type.columns, column) : column();
}

protocol::Json objectOf(const std::vector<std::pair<std::string, std::string>>& members) {
  std::string all;
  for (const auto& [name, json] : members)
    all += text("{}{}:{}", all.empty() ? "" : ",", protocol::quote(name).text, json);
  return {text("{{{}}}", all)};
}

protocol::ShaderStep describe(const Recording& recording, const spirv::Step& step) {
  const spirv::ValueTypes& types = recording.sites.types;
  std::map<std::string, std::string> typeNames;
  const auto valuesOf = [&](const std::vector<spirv::StepValue>& values) {
    std::vector<std::pair<std::string, std::string>> members;
    for (const spirv::StepValue& each : values) {
      const spirv::Number* next = each.numbers.data();
      members.emplace_back(each.name, spellValue(types, types[each.type], next));
      typeNames[each.name] = protocol::quote(types[each.type].name).text;
    }
    return objectOf(members);
  };
  protocol::ShaderStep described{.index = step.index,
                                 .file = recording.lines.files.at(step.line.file).name,
                                 .line = step.line.line,
                                 .function = spirv::functionNameOf(recording.sites, step),
                                 .depth = step.depth,
                                 .caller = step.caller,
                                 .iterations = step.iterations,
                                 .values = valuesOf(step.writes),
                                 .reads = valuesOf(step.reads)};
  described.types = objectOf({typeNames.begin(), typeNames.end()});
  if (step.discards) described.discards = true;
  return described;
}

std::optional<spirv::SourceLine> lineOf(const spirv::SourceMap& map, const protocol::DebugShaderParams& params) {
  if (params.file && !params.line) fail(ErrorCode::InvalidParams, R"("file" is for a "line", and none is given)");
  if (!params.line) return std::nullopt;
  auto file = params.file ? std::ranges::find(map.files, *params.file, &spirv::SourceFile::name) : map.files.begin();
  if (params.file && file == map.files.end()) {
    const auto shared = [&](const spirv::SourceFile& each) { return protocol::sharedEnding(each.name, *params.file); };
    const auto best = std::ranges::max_element(map.files, {}, shared);
    if (best != map.files.end() && shared(*best)) {
      if (const auto other = std::ranges::find(best + 1, map.files.end(), shared(*best), shared);
          other != map.files.end())
        fail(ErrorCode::InvalidParams, R"("{}" could be "{}" or "{}")", *params.file, best->name, other->name);
      file = best;
    }
  }
  if (file != map.files.end()) return spirv::SourceLine{static_cast<uint32_t>(file - map.files.begin()), *params.line};
  std::vector<std::string_view> names(map.files.size());
  std::ranges::transform(map.files, names.begin(), &spirv::SourceFile::name);
  fail(ErrorCode::InvalidParams, "the shader has no file \"{}\"{}", params.file.value_or(""),
       protocol::suggestion(params.file.value_or(""), names));
}

protocol::ShaderRun debugShader(Context& context, const protocol::DebugShaderParams& params) {
  Session& session = context.session(params.trace);
  const Choice choice(session.model(), params);
  const auto recording = recordingOf(session, choice, context.beginLongWork());
  const size_t chosen = chooseRun(*recording, choice, params.run);
  const engine::StepRuns::Run& run = recording->found.runs[chosen];
  const spirv::StepPage page =
      spirv::readSteps(recording->sites, recording->lines.lines, run.words,
                       {params.offset, params.limit.value_or(UINT64_MAX), lineOf(recording->lines, params)});
  protocol::ShaderRun answer{.shader = choice.id,
                             .stage = std::string(choice.stage.word),
                             .shaders = choice.all,
                             .runs = recording->runs,
                             .run = static_cast<uint32_t>(chosen),
                             .total = page.total,
                             .cutShort = run.cutShort,
                             .moreLogs = recording->moreLogs(chosen),
                             .warnings = allWarnings(session.model(), recording->warnings)};
  for (const spirv::Step& step : page.steps) answer.steps.push_back(describe(*recording, step));
  if (run.cutShort) answer.warnings.push_back(recording->whyCutShort(chosen));
  return answer;
}

protocol::ShaderProbeCheck checkProbe(Context& context, const protocol::CheckShaderProbeParams& params) {
  Session& session = context.session(params.trace);
  const model::Model& model = session.model();
  const Choice choice(model, {.node = params.node, .stage = params.stage});
  std::vector<std::string> warnings;
  const engine::ProbeCheckTask::Result found =
      engine::runTask(*session.worker(), engine::ProbeCheckTask{choice.task}, context.beginLongWork(), &warnings);
  const auto save = [&](const char* name, std::span<const uint32_t> code) {
    if (params.folder) writeWholeFile(text("{}/{}.spv", *params.folder, name), bytesOf(code.data(), code.size()));
  };
  save("original", choice.stage.code);
  save("direct", found.direct);
  save("staged", found.staged);
  protocol::ShaderProbeCheck check{
      .shader = choice.id, .ran = found.runs > 0, .warnings = allWarnings(model, warnings)};
  for (const engine::ProbeCheckTask::Result::Output& each : found.outputs)
    check.outputs.push_back(
        {model.idText(each.resource), each.bytes, each.changed, each.changedIfExact, each.unstable});
  return check;
}

}  // namespace

std::optional<uint32_t> Recording::moreLogs(size_t run) const {
  if (!found.runs[run].cutShort || found.runs[run].varies || logs >= engine::StepTask::kMostLogs) return std::nullopt;
  return std::min(2 * logs, engine::StepTask::kMostLogs);
}

std::string Recording::whyCutShort(size_t run) const {
  if (found.runs[run].varies)
    return "The run is cut short: the log was full, and the invocation ran otherwise when it was replayed for the "
           "rest.";
  return moreLogs(run) ? "The run is cut short: the log was full. You can go on from there."
                       : "The run is cut short: it went on after the last log was full.";
}

std::shared_ptr<const Recording> shaders::recordingOf(Session& session, const Choice& choice, const Monitor& monitor) {
  return session.state<RecentRecordings>().get({session.device(), choice.task},
                                               [&] { return record(session, choice, monitor); });
}

std::string shaders::spellNumber(Scalar scalar, const spirv::Number& number) {
  if (scalar == Scalar::Bool) return spirv::spell(scalar, number);
  if (scalar == Scalar::Address) return protocol::quote(spirv::spell(scalar, number)).text;
  if (spirv::isFloat(scalar) && scalar != Scalar::Float64)
    return exactNumber(static_cast<float>(spirv::toDouble(number))).text;
  return std::visit([](auto value) { return exactNumber(value).text; }, number);
}

size_t shaders::chooseRun(const Recording& recording, const Choice& choice, std::optional<uint32_t> wanted) {
  const size_t chosen = wanted ? *wanted : choice.favourite(recording.runs);
  if (chosen >= recording.runs.size())
    fail(ErrorCode::InvalidParams, "there is no run {}: the runs are 0 to {}", chosen, recording.runs.size() - 1);
  return chosen;
}

void addShaderMethods(Methods& methods) {
  methods.add<protocol::DebugShader>(debugShader);
  methods.add<protocol::CheckShaderProbe>(checkProbe);
  addFaultMethods(methods);
  addOriginMethods(methods);
  shaders::addSteppingMethods(methods);
}

}  // namespace vkscope::plugins
