#include "plugins/profiling/heat_methods.h"

#include <strings.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "plugins/profiling/heat_maps.h"
#include "plugins/profiling/shader_code.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pictures.h"
#include "plugins/sdk/pipelines.h"

namespace vkscope::plugins {
namespace {

using protocol::FigureBasis;
using protocol::HeatUnit;
using spirv::HeatGrid;
using spirv::HeatMetric;
using Numbers = std::vector<uint32_t>;

HeatMetric metricOf(std::optional<protocol::HeatMetric> wanted) {
  switch (wanted.value_or(protocol::HeatMetric::Cost)) {
    case protocol::HeatMetric::Instructions: return HeatMetric::Instructions;
    case protocol::HeatMetric::Divergence: return HeatMetric::Divergence;
    case protocol::HeatMetric::Overdraw: return HeatMetric::Invocations;
    case protocol::HeatMetric::DrawId: return HeatMetric::LastAction;
    default: return HeatMetric::Clock;
  }
}

std::string unitOf(HeatMetric metric, bool draws) {
  switch (metric) {
    case HeatMetric::Clock: return "clock ticks";
    case HeatMetric::Weight: return "weighted operations";
    case HeatMetric::Instructions: return "instructions";
    case HeatMetric::Divergence: return "of lanes idle";
    case HeatMetric::Invocations: return draws ? "fragments" : "invocations";
    default: return draws ? "draw" : "dispatch";
  }
}

FigureBasis basisOf(HeatMetric metric) {
  if (metric == HeatMetric::Clock) return FigureBasis::Measured;
  return metric == HeatMetric::Weight ? FigureBasis::Estimated : FigureBasis::Counted;
}

HeatUnit describeUnit(HeatGrid::Unit unit) {
  if (unit == HeatGrid::Unit::Pixel) return HeatUnit::Pixel;
  return unit == HeatGrid::Unit::Invocation ? HeatUnit::Invocation : HeatUnit::Workgroup;
}

protocol::HeatCommand describeHeatCommand(const model::Tree& tree, model::NodeIndex node) {
  return {.path = tree.path(node), .label = tree.label(node)};
}

std::optional<image::Range> checkRange(const std::optional<std::vector<double>>& range) {
  if (!range) return std::nullopt;
  if (range->size() != 2 || !std::isnormal(range->back() - range->front()))
    fail(ErrorCode::InvalidParams,
         "\"range\" must be two different numbers, the values to show as coldest and hottest");
  return image::Range{range->front(), range->back()};
}

// What a request is about. What can be refused is refused on construction, before any replay is spent.
class Question {
 public:
  template <class Params>
  Question(Context& context, const Params& params)
      : session(context.session(params.trace)),
        subject(findHeatSubject(session, params.node, params.pipeline)),
        context_(context) {
    if (subject.actions.empty()) fail(ErrorCode::InvalidParams, "{}", subject.reason);
    if (params.per && (params.per == HeatUnit::Pixel) != subject.draws)
      fail(ErrorCode::InvalidParams, "the map of {} is {}; leave out \"per\"", params.node,
           subject.draws ? "of draws, so it is per pixel" : "of dispatches, so it is per invocation or per workgroup");
    if (params.per == HeatUnit::Invocation) unit_ = HeatGrid::Unit::Invocation;
    if (params.per == HeatUnit::Workgroup) unit_ = HeatGrid::Unit::Workgroup;
    if constexpr (requires { params.pixel; }) choosePlace(params.pixel, params.invocation);
  }

  const Monitor& monitor() {
    if (!monitor_) monitor_ = &context_.beginLongWork();
    return *monitor_;
  }
  std::shared_ptr<const MadeHeatMap> map(std::optional<protocol::HeatMetric> metric) {
    return heatMapOf(session, subject, unit_, metricOf(metric), monitor());
  }
  HeatGrid grid() { return heatGridOf(session, subject, unit_, monitor()); }

  // In a folded dispatch's last row it may be past the last.
  uint32_t cellIn(const HeatGrid& grid) const {
    if (!grid.count()) fail(ErrorCode::InvalidParams, "no shader ran there, so the map is empty");
    const Numbers& at = place_;
    if (at.size() == 3) {
      uint32_t cell = 0;
      for (size_t axis = 3; axis-- > 0;) {
        if (at[axis] / grid.step[axis] >= grid.cells[axis])
          fail(ErrorCode::InvalidParams, "invocation [{}, {}, {}] is outside the dispatch, which is {}×{}×{}", at[0],
               at[1], at[2], grid.cells[0] * grid.step[0], grid.cells[1] * grid.step[1], grid.cells[2] * grid.step[2]);
        cell = (cell * grid.cells[axis]) + (at[axis] / grid.step[axis]);
      }
      return cell;
    }
    const uint32_t width = pictureWidthOf(grid);
    const uint32_t height = (grid.count() + width - 1) / width;
    if (at[0] >= width || at[1] >= height)
      fail(ErrorCode::InvalidParams, "pixel [{}, {}] is outside the map, which is {}×{}", at[0], at[1], width, height);
    return (at[1] * width) + at[0];
  }

  Session& session;
  const HeatSubject subject;

 private:
  void choosePlace(const std::optional<Numbers>& pixel, const std::optional<Numbers>& invocation) {
    if (pixel.has_value() == invocation.has_value())
      fail(ErrorCode::InvalidParams, "give either \"pixel\" or \"invocation\"");
    place_ = pixel ? *pixel : *invocation;
    if (place_.size() != (pixel ? 2U : 3U))
      fail(ErrorCode::InvalidParams, "{}, not {}",
           pixel ? "\"pixel\" must be [x, y]" : "\"invocation\" must be [x, y, z]", counted(place_.size(), "number"));
    if (invocation && (subject.draws || unit_ == HeatGrid::Unit::Workgroup))
      fail(ErrorCode::InvalidParams, "this map is not per invocation; give a \"pixel\" of it");
    if (invocation) unit_ = HeatGrid::Unit::Invocation;
    if (const auto known = gridOfAttachments(session.model(), subject)) cellIn(*known);
  }

  Context& context_;
  const Monitor* monitor_ = nullptr;
  WantedHeatUnit unit_;
  Numbers place_;
};

protocol::HeatPlace describePlace(const HeatGrid& grid, uint32_t cell) {
  const uint32_t width = pictureWidthOf(grid);
  protocol::HeatPlace place{.pixel = {cell % width, cell / width}, .per = describeUnit(grid.unit)};
  if (cell >= grid.count()) return place;
  Numbers& id = place.id.emplace();
  for (size_t axis = 0; axis < (grid.unit == HeatGrid::Unit::Pixel ? 2U : 3U); cell /= grid.cells[axis++])
    id.push_back(cell % grid.cells[axis] * grid.step[axis]);
  return place;
}

protocol::HeatSubject getSubject(Session& session, const protocol::GetHeatSubjectParams& params) {
  const HeatSubject subject = findHeatSubject(session, params.node, params.pipeline);
  if (subject.actions.empty()) return {.reason = subject.reason};
  return {.pass = describeHeatCommand(session.model().tree(), subject.pass),
          .draws = subject.draws ? subject.actions.size() : 0,
          .dispatches = subject.draws ? 0 : subject.actions.size()};
}

protocol::HeatMap getMap(Context& context, const protocol::GetHeatMapParams& params) {
  Question question(context, params);
  const std::optional<image::Range> wanted = checkRange(params.range);
  const auto made = question.map(params.metric);
  const auto& [result, values] = *made;
  const image::Range range = wanted.value_or(values.fitting);
  return {.picture = describePicture(values.picture(range, params.maxWidth, params.maxHeight)),
          .width = values.width(),
          .height = values.height(),
          .per = describeUnit(result.grid.unit),
          .metric = params.metric.value_or(protocol::HeatMetric::Cost),
          .unit = unitOf(result.metric, question.subject.draws),
          .basis = basisOf(result.metric),
          .range = {range.low, range.high},
          .colors = values.colors(),
          .histogram = values.histogram,
          .covered = values.covered,
          .least = values.least,
          .greatest = values.greatest,
          .mean = values.mean,
          .testedLate = result.testedLate,
          .notes = result.notes};
}

protocol::SavedHeatMap saveMap(Context& context, const protocol::SaveHeatMapParams& params) {
  Question question(context, params);
  const std::optional<image::Range> wanted = checkRange(params.range);
  if (strcasecmp(std::filesystem::path(params.file).extension().c_str(), ".png") != 0)
    fail(ErrorCode::InvalidParams, "a heat map is saved as a PNG: end the name \"{}\" with .png", params.file);
  refuseTraceItself(question.session, params.file);
  const auto made = question.map(params.metric);
  const auto& [result, values] = *made;
  const image::Range range = wanted.value_or(values.fitting);
  writeWholeFile(params.file, image::encodePng(values.picture(range, values.width(), values.height())));
  return {.file = params.file,
          .width = values.width(),
          .height = values.height(),
          .range = {range.low, range.high},
          .unit = unitOf(result.metric, question.subject.draws),
          .basis = basisOf(result.metric),
          .notes = result.notes};
}

protocol::HeatValue getValue(Context& context, const protocol::GetHeatValueParams& params) {
  Question question(context, params);
  const auto made = question.map(params.metric);
  const auto& [result, values] = *made;
  protocol::HeatValue value{.place = describePlace(result.grid, question.cellIn(result.grid)),
                            .unit = unitOf(result.metric, question.subject.draws),
                            .basis = basisOf(result.metric)};
  value.value = values.at(value.place.pixel[0], value.place.pixel[1]);
  if (value.value && result.metric == HeatMetric::LastAction)
    value.command = describeHeatCommand(question.session.model().tree(),
                                        question.subject.actions.at(static_cast<size_t>(*value.value) - 1));
  return value;
}

// A line that several shaders have is listed once.
std::vector<protocol::HeatLine> linesOf(Session& session, const engine::HeatResult& result, double wholeWeight) {
  std::map<CodeLine, protocol::HeatLine> lines;
  for (const engine::HeatResult::Shader& shader : result.shaders) {
    const Pipeline& pipeline = *session.state<Pipelines>().usedBy(shader.action);
    // Fragment and compute shaders come last.
    const model::ShaderStage& stage = pipeline.stages.back();
    const ShaderCode* code = session.state<ShaderCodes>().of(stage);
    if (!code) continue;
    std::map<CodeLine, double> weights;
    for (const ShaderCode::Step& step : code->steps)
      weights[step.line] += double(shader.executions.at(step.block)) * step.cost.weight;
    for (const auto& [place, executions] : executionsByLine(*code, shader.executions)) {
      if (!executions || !place.file) continue;
      const auto [entry, isNew] = lines.try_emplace(place);
      if (isNew)
        entry->second = {.file = place.file->name,
                         .fileId = place.file->id,
                         .line = place.line,
                         .text = place.file->lineText(place.line),
                         .node = session.model().tree().path(shader.action),
                         .pipeline = pipeline.node.path,
                         .stage = std::string(stage.word)};
      entry->second.executions += executions;
      entry->second.share += weights[place] / wholeWeight;
    }
  }
  std::vector<protocol::HeatLine> sorted;
  sorted.reserve(lines.size());
  for (auto& [place, line] : lines) sorted.push_back(std::move(line));
  std::ranges::sort(sorted, [](const protocol::HeatLine& a, const protocol::HeatLine& b) {
    return std::tie(b.share, a.fileId, a.line) < std::tie(a.share, b.fileId, b.line);
  });
  return sorted;
}

protocol::HeatCauses getCauses(Context& context, const protocol::GetHeatCausesParams& params) {
  Question question(context, params);
  const HeatGrid grid = question.grid();
  const uint32_t cell = question.cellIn(grid);
  const engine::HeatResult result = probeCell(question.session, question.subject, grid, cell, question.monitor());
  double weight = 0;
  for (const engine::HeatResult::Action& action : result.actions) weight += double(action.weight);
  weight = std::max(weight, 1.0);

  protocol::HeatCauses causes{
      .place = describePlace(grid, cell), .lines = linesOf(question.session, result, weight), .notes = result.notes};
  const model::Tree& tree = question.session.model().tree();
  const std::vector<model::NodeIndex>& all = question.subject.actions;
  for (const engine::HeatResult::Action& action : result.actions)
    causes.commands.push_back({.path = tree.path(action.node),
                               .label = tree.label(action.node),
                               .id = static_cast<uint32_t>(std::ranges::upper_bound(all, action.node) - all.begin()),
                               .invocations = action.invocations,
                               .instructions = action.instructions,
                               .share = double(action.weight) / weight});
  return causes;
}

}  // namespace

void addHeatMethods(Methods& methods) {
  methods.add<protocol::GetHeatSubject>(getSubject);
  methods.add<protocol::GetHeatMap>(getMap);
  methods.add<protocol::GetHeatValue>(getValue);
  methods.add<protocol::GetHeatCauses>(getCauses);
  methods.add<protocol::SaveHeatMap>(saveMap);
}

}  // namespace vkscope::plugins
