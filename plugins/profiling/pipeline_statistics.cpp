#include "plugins/profiling/pipeline_statistics.h"

#include <cmath>

#include "plugins/profiling/profile.h"
#include "plugins/profiling/shader_code.h"
#include "plugins/sdk/pipelines.h"
#include "protocol/parts/pipeline_statistics.h"
#include "protocol/parts/shader_cost.h"
#include "replay/engine/worker.h"
#include "replay/state/shaders.h"

namespace vkscope::plugins {
namespace {

const Pipeline& pipelineAt(Session& session, const std::string& path) {
  const Place place = findPlace(session, path);
  const Pipeline* pipeline = place.pipeline ? place.pipeline : session.state<Pipelines>().usedBy(place.node);
  if (!pipeline)
    fail(ErrorCode::InvalidParams, "\"{}\" is not a pipeline, or a draw or a dispatch; profiling/pipelines lists them",
         path);
  return *pipeline;
}

// A module may hold other entry points, and functions that this one never calls.
void countInstructions(const ShaderCode& code, size_t entry, protocol::StageStatistics& stage) {
  std::vector<bool> reached(code.flow.functions.size());
  for (const size_t function : code.flow.reachedFrom(entry)) reached[function] = true;
  std::map<spirv::InstructionKind, uint64_t> counts;
  uint64_t all = 0;
  for (const ShaderCode::Step& step : code.steps) {
    if (!reached[code.flow.blocks[step.block].function]) continue;
    ++counts[step.cost.kind];
    ++all;
  }
  stage.instructions = all;
  for (const auto& [kind, count] : counts)
    stage.kinds.push_back({.name = std::string(spirv::nameOf(kind)), .instructions = count});
  std::ranges::stable_sort(stage.kinds, std::greater(), &protocol::KindStatistics::instructions);
}

void addCost(const protocol::ShaderCost& cost, protocol::StageStatistics& stage) {
  if (!cost.invocations) return;
  stage.invocations = cost.invocations;
  stage.share = cost.share;
  stage.timeNs = cost.timeNs;
  uint64_t executed = 0;
  for (protocol::KindStatistics& kind : stage.kinds) {
    const auto ran = std::ranges::find(cost.kinds, kind.name, &protocol::CostPart::name);
    const uint64_t count = ran == cost.kinds.end() ? 0 : ran->instructions;
    kind.executed = count;
    kind.share = ran == cost.kinds.end() ? 0 : ran->share;
    executed += count;
  }
  stage.executed = executed;
}

protocol::PipelineStatistics getStatistics(Context& context, const protocol::GetPipelineStatisticsParams& params) {
  Session& session = context.session(params.trace);
  const Pipeline& pipeline = pipelineAt(session, params.node);
  protocol::PipelineStatistics statistics{
      .path = pipeline.node.path, .label = pipeline.node.label, .commands = pipeline.actions.size()};
  for (size_t place = 0; place < pipeline.stages.size(); ++place) {
    const model::ShaderStage& source = pipeline.stages[place];
    protocol::StageStatistics stage{.path = pipeline.shaders[place].path,
                                    .label = pipeline.shaders[place].label,
                                    .stage = std::string(source.word),
                                    .title = std::string(source.title)};
    const ShaderCode* code = session.state<ShaderCodes>().of(source);
    if (const std::optional<size_t> entry = code ? code->entryOf(source) : std::nullopt) {
      countInstructions(*code, *entry, stage);
    } else if (!params.measure) {
      statistics.notes.push_back(text("{} has no SPIR-V in the trace.", stage.label));
    }
    statistics.stages.push_back(std::move(stage));
  }
  if (!params.measure) return statistics;

  const auto costs = context.call<protocol::GetLineCosts>({.node = pipeline.node.path, .limit = 0});
  for (protocol::StageStatistics& stage : statistics.stages)
    if (const auto cost = std::ranges::find(costs.shaders, stage.path, &protocol::ShaderCost::path);
        cost != costs.shaders.end())
      addCost(*cost, stage);
  statistics.notes = costs.notes;
  return statistics;
}

protocol::PipelineCommand describeCommand(const model::Tree& tree, model::NodeIndex node) {
  const model::NodeIndex pass = passAround(tree, node);
  return {.path = tree.path(node), .label = tree.label(node), .pass = tree.path(pass), .passLabel = tree.label(pass)};
}

protocol::PipelineCommands listPipelineCommands(Context& context, const protocol::ListPipelineCommandsParams& params) {
  Session& session = context.session(params.trace);
  const model::Tree& tree = session.model().tree();
  const Pipeline& pipeline = pipelineAt(session, params.node);
  protocol::PipelineCommands commands{.total = pipeline.actions.size()};
  if (!params.measure) {
    for (size_t index = 0; index < pipeline.actions.size(); ++index)
      if (onPage(params, index)) commands.rows.push_back(describeCommand(tree, pipeline.actions[index]));
    return commands;
  }

  protocol::ListCountersParams wanted{.rows = protocol::CounterRows::Commands,
                                      .node = pipeline.node.path,
                                      .set = protocol::CounterSet::Shaders,
                                      .offset = params.offset,
                                      .limit = params.limit};
  if (params.sortBy == protocol::TimeOrder::Time) wanted.sortBy = "time";
  const protocol::CounterTable table = context.call<protocol::ListCounters>(wanted);
  const size_t column = std::ranges::find(table.columns, "time", &protocol::CounterColumn::id) - table.columns.begin();
  const double sum = table.columns.at(column).sum.value_or(0);
  for (const protocol::CounterRow& row : table.rows) {
    protocol::PipelineCommand& command = commands.rows.emplace_back(describeCommand(tree, tree.find(row.path)));
    const std::optional<double> time = row.cells.at(column).value;
    if (!time) continue;
    command.timeNs = std::llround(*time);
    command.lowNs = row.lowNs;
    command.highNs = row.highNs;
    command.share = sum > 0 ? *time / sum : 0;
  }
  commands.notes = table.notes;
  return commands;
}

protocol::Executable describeExecutable(const Pipeline& pipeline, const engine::Executable& given) {
  protocol::Executable executable{.name = given.name, .description = given.description};
  for (size_t place = 0; place < pipeline.stages.size(); ++place)
    if (given.stages & pipeline.stages[place].stage) executable.shaders.push_back(pipeline.shaders[place].path);
  if (given.subgroupSize) executable.subgroupSize = given.subgroupSize;
  for (const engine::Executable::Statistic& each : given.statistics) {
    executable.statistics.push_back({.name = each.name, .description = each.description, .text = each.text});
    if (std::isfinite(each.value)) executable.statistics.back().value = each.value;
  }
  for (const engine::Executable::Representation& each : given.representations) {
    protocol::ExecutableRepresentation form{.name = each.name, .description = each.description};
    if (each.isText) {
      form.text = each.data;
    } else {
      form.data = protocol::Binary{{each.data.begin(), each.data.end()}};
    }
    executable.representations.push_back(std::move(form));
  }
  return executable;
}

protocol::Executables listExecutables(Context& context, const protocol::ListExecutablesParams& params) {
  Session& session = context.session(params.trace);
  const Pipeline& pipeline = pipelineAt(session, params.node);
  const api::Id id = pipeline.objects.front();
  const state::Object* object = session.model().find(id);
  if (object && object->type != VK_OBJECT_TYPE_PIPELINE)
    return {.unavailable = "VK_KHR_pipeline_executable_properties describes pipelines, and these are shader objects."};

  const engine::DriverQuestion question{.kind = engine::DriverQuestion::Kind::Executables, .pipeline = id};
  const engine::DriverAnswer answer = session.worker()->run({.driver = question}, context.beginLongWork()).driver;
  if (!answer.unavailable.empty()) return {.unavailable = answer.unavailable};
  protocol::Executables list;
  for (const engine::Executable& each : answer.executables)
    list.executables.push_back(describeExecutable(pipeline, each));
  if (state::ShaderUses().of(session.model(), id).addressStages)
    list.notes.emplace_back(
        "Its shaders follow device addresses. A replay adds code that translates those, and that is included here.");
  return list;
}

}  // namespace

void addPipelineStatisticsMethods(Methods& methods) {
  methods.add<protocol::GetPipelineStatistics>(getStatistics);
  methods.add<protocol::ListPipelineCommands>(listPipelineCommands);
  methods.add<protocol::ListExecutables>(listExecutables);
}

}  // namespace vkscope::plugins
