#include "plugins/profiling/line_costs.h"

#include <algorithm>
#include <set>

#include "plugins/profiling/cost_sheet.h"
#include "plugins/sdk/methods.h"
#include "protocol/parts/shader_cost.h"

namespace vkscope::plugins {
namespace {

double shareOf(double part, double whole) { return whole > 0 ? std::min(part / whole, 1.0) : 0; }

template <class Key>
class Breakdown {
 public:
  void add(Key key, uint64_t instructions, double cost) {
    if (!instructions) return;
    parts_[key].instructions += instructions;
    parts_[key].share += cost;
  }

  std::vector<protocol::CostPart> listed(double whole) const {
    std::vector<protocol::CostPart> list;
    list.reserve(parts_.size());
    for (const auto& [key, part] : parts_)
      list.push_back({std::string(spirv::nameOf(key)), part.instructions, shareOf(part.share, whole)});
    std::ranges::stable_sort(list, std::greater(), &protocol::CostPart::share);
    return list;
  }

 private:
  std::map<Key, protocol::CostPart> parts_;
};

struct Work {
  double cost = 0;
  uint64_t instructions = 0;
  Breakdown<spirv::InstructionKind> kinds;
  Breakdown<spirv::DataType> types;

  void add(const spirv::InstructionCost& instruction, uint64_t executions, double itsCost) {
    cost += itsCost;
    instructions += executions;
    kinds.add(instruction.kind, executions, itsCost);
    types.add(instruction.type, executions, itsCost);
  }
};

struct LineTotal {
  Work own;
  double callees = 0;
  uint64_t executions = 0;
  // These two are only of the shaders whose lanes were counted.
  uint64_t activeLanes = 0;
  uint64_t lanes = 0;
  std::vector<std::string> shaders;
};
using Lines = std::map<CodeLine, LineTotal>;

// One stage of one pipeline, over all passes.
struct ShaderTotal {
  const CostSheet::Entry* any = nullptr;  // One that was counted, if there is one.
  std::vector<uint64_t> executions;
  std::vector<uint64_t> lanes;
  std::vector<double> rates;
  std::vector<std::string> notes;

  void add(const CostSheet::Entry& entry) {
    const auto addTo = [](auto& sums, const auto& more) {
      sums.resize(more.size());
      std::ranges::transform(sums, more, sums.begin(), std::plus());
    };
    for (const std::string& note : notesOf(entry))
      if (!std::ranges::count(notes, note)) notes.push_back(note);
    if (!any || entry.code) any = &entry;
    if (!entry.code) return;
    addTo(executions, entry.counts->executions);
    addTo(lanes, entry.counts->lanes);
    addTo(rates, entry.rates());
  }
};

std::vector<const CodeFile*> hottestFirst(const std::map<const CodeFile*, double>& costs) {
  std::vector<const CodeFile*> files;
  files.reserve(costs.size());
  for (const auto& [file, cost] : costs) files.push_back(file);
  std::ranges::sort(files, {}, [&](const CodeFile* each) { return std::tuple(-costs.at(each), each->name, each->id); });
  return files;
}

// Adds its lines to those of the other shaders.
protocol::ShaderCost describe(const CostSheet& sheet, const ShaderTotal& total, Lines& lines) {
  const CostSheet::Entry& entry = *total.any;
  const model::ShaderStage& stage = entry.pipeline->stages[entry.stage];
  protocol::ShaderCost shader{.path = entry.pipeline->shaders[entry.stage].path,
                              .pipeline = entry.pipeline->node.path,
                              .pipelineLabel = entry.pipeline->node.label,
                              .stage = std::string(stage.word),
                              .entryPoint = std::string(stage.entryPoint),
                              .lateTests = entry.counts->lateTests,
                              .notes = total.notes};
  if (!entry.code) return shader;

  const CallCosts costs(*entry.code, entry.function, total.rates);
  Work work;
  std::map<const CodeFile*, double> files;
  std::set<CodeLine> own;
  for (const ShaderCode::Step& step : entry.code->steps) {
    if (!costs.reaches(step)) continue;
    work.add(step.cost, total.executions[step.block], costs.ownCost(step));
    if (!step.line.line) continue;
    own.insert(step.line);
    files[step.line.file] += costs.ownCost(step);
    LineTotal& line = lines[step.line];
    line.own.add(step.cost, total.executions[step.block], costs.ownCost(step));
    line.callees += costs.calleeCost(step);
  }
  for (const auto& [place, block] : blocksByLine(*entry.code, total.executions)) {
    if (!own.contains(place)) continue;
    LineTotal& line = lines[place];
    line.shaders.push_back(shader.path);
    line.executions += total.executions[block];
    if (total.lanes.empty()) continue;
    line.activeLanes += total.executions[block];
    line.lanes += total.lanes[block];
  }

  shader.invocations = total.executions[entry.code->flow.functions[entry.function].firstBlock];
  shader.share = shareOf(work.cost, sheet.total);
  shader.timeNs = sheet.timeOf(work.cost);
  for (const CodeFile* file : hottestFirst(files)) shader.files.push_back(file->id);
  shader.kinds = work.kinds.listed(work.cost);
  shader.dataTypes = work.types.listed(work.cost);
  return shader;
}

protocol::LineCost describe(const CostSheet& sheet, CodeLine place, const LineTotal& total) {
  protocol::LineCost line{.file = place.file->name,
                          .fileId = place.file->id,
                          .line = place.line,
                          .text = place.file->lineText(place.line),
                          .executions = total.executions,
                          .share = shareOf(total.own.cost, sheet.total),
                          .inclusiveShare = shareOf(total.own.cost + total.callees, sheet.total),
                          .timeNs = sheet.timeOf(total.own.cost),
                          .instructions = total.own.instructions,
                          .kinds = total.own.kinds.listed(total.own.cost),
                          .dataTypes = total.own.types.listed(total.own.cost),
                          .shaders = total.shaders};
  if (total.lanes) line.divergence = 1 - shareOf(double(total.activeLanes), double(total.lanes));
  return line;
}

// Fails when no shader of the trace has it.
std::vector<const CodeFile*> findFiles(Session& session, const std::string& idOrName) {
  auto& codes = session.state<ShaderCodes>();
  const auto isKnownId = [&](const auto& files) { return !files.empty() && files[0]->id == idOrName; };
  std::vector<const CodeFile*> files = codes.filesCalled(idOrName);
  for (const bool disassembly : {false, true}) {
    if (isKnownId(files) || (disassembly && !files.empty())) break;
    for (const Pipeline& pipeline : session.state<Pipelines>().all())
      for (const model::ShaderStage& stage : pipeline.stages) codes.of(stage, disassembly);
    files = codes.filesCalled(idOrName);
  }
  if (files.empty())
    fail(ErrorCode::InvalidParams,
         "no shader of the trace has a file \"{}\"; profiling/lines lists their ids and names", idOrName);
  return files;
}

protocol::LineCosts getLineCosts(Context& context, const protocol::GetLineCostsParams& params) {
  Session& session = context.session(params.trace);
  const std::vector<const CodeFile*> wanted =
      params.file ? findFiles(session, *params.file) : std::vector<const CodeFile*>();
  const CostSheet sheet = makeCostSheet(context, session, params.node, params.disassembly);
  std::map<std::pair<const Pipeline*, size_t>, ShaderTotal> shaders;
  for (const CostSheet::Entry& entry : sheet.entries) shaders[{entry.pipeline, entry.stage}].add(entry);

  protocol::LineCosts result{.timeNs = sheet.timeOf(sheet.total), .notes = sheet.notes};
  Lines lines;
  for (const auto& [key, shader] : shaders) result.shaders.push_back(describe(sheet, shader, lines));
  std::ranges::stable_sort(result.shaders, std::greater(), &protocol::ShaderCost::share);

  std::map<const CodeFile*, double> files;
  std::vector<const Lines::value_type*> listed;
  bool hasLanes = false;
  for (const Lines::value_type& each : lines) {
    files[each.first.file] += each.second.own.cost;
    hasLanes |= each.second.lanes > 0;
    if (wanted.empty() || std::ranges::count(wanted, each.first.file)) listed.push_back(&each);
  }
  for (const CodeFile* file : hottestFirst(files))
    result.files.push_back(
        {file->id, file->name, file->language, file->text.has_value(), shareOf(files[file], sheet.total)});
  std::ranges::sort(listed, {}, [](const Lines::value_type* each) {
    return std::tuple(-each->second.own.cost, std::string_view(each->first.file->id), each->first.line);
  });
  for (size_t index = 0; index < listed.size(); ++index)
    if (onPage(params, index)) result.lines.push_back(describe(sheet, listed[index]->first, listed[index]->second));
  result.total = listed.size();
  result.basis = {"counted", hasLanes ? "counted" : "unavailable", "estimated",
                  sheet.timed ? (sheet.measured ? "measured" : "estimated") : "unavailable"};
  return result;
}

protocol::ShaderSource getSource(Session& session, const protocol::GetShaderSourceParams& params) {
  const std::vector<const CodeFile*> files = findFiles(session, params.file);
  if (files.size() > 1) {
    std::string ids;
    for (const CodeFile* file : files) ids += (ids.empty() ? "" : ", ") + file->id;
    fail(ErrorCode::InvalidParams, "{} files are called \"{}\"; give one of their ids: {}", files.size(), params.file,
         ids);
  }
  return {files[0]->id, files[0]->name, files[0]->language, files[0]->text};
}

}  // namespace

void addLineCostMethods(Methods& methods) {
  methods.add<protocol::GetLineCosts>(getLineCosts);
  methods.add<protocol::GetShaderSource>(getSource);
}

}  // namespace vkscope::plugins
