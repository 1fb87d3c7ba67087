#include "plugins/profiling/cost_graph.h"

#include <algorithm>

#include "plugins/profiling/cost_sheet.h"
#include "plugins/profiling/profile.h"
#include "plugins/sdk/methods.h"
#include "protocol/parts/shader_cost.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins {
namespace {

using model::kRoot;
using model::NodeIndex;
using protocol::CostNode;
using Kind = protocol::CostNodeKind;

constexpr double kDefaultMinShare = 0.0002;
// Valid SPIR-V has no recursion, but a function has a bar for each way to it.
constexpr size_t kDeepestCall = 64;
constexpr size_t kMostBars = 1'000'000;

struct Bar {
  CostNode node;
  double cost = 0;
  std::vector<Bar> children;
  const CostSheet::Entry* entry = nullptr;  // Of a stage, whose children are made only if it is shown.

  bool isMeasured() const { return node.basis == protocol::FigureBasis::Measured; }
};

Bar barOf(Kind kind, std::string label, std::optional<std::string> path, double cost = 0) {
  return {{.kind = kind, .label = std::move(label), .basis = protocol::FigureBasis::Estimated, .node = std::move(path)},
          cost};
}

void sortByCost(std::vector<Bar>& bars) { std::ranges::stable_sort(bars, std::greater(), &Bar::cost); }

void locate(Bar& bar, CodeLine line) {
  if (!line.line) return;
  bar.node.file = line.file->name;
  bar.node.fileId = line.file->id;
  bar.node.line = line.line;
}

class StageBars {
 public:
  StageBars(const CostSheet::Entry& entry, double least)
      : entry_(entry),
        least_(least),
        costs_(*entry.code, entry.function, entry.rates()),
        executions_(executionsByLine(*entry.code, entry.counts->executions)) {}

  // The part of the function that costs so much.
  Bar functionBar(size_t function, double cost, size_t depth = 0) {
    const std::string& path = entry_.pipeline->shaders[entry_.stage].path;
    Bar bar = barOf(Kind::Function, entry_.code->flow.functions[function].name, path, cost);
    const double part = costs_.costOf(function) > 0 ? cost / costs_.costOf(function) : 0;
    std::map<CodeLine, double> lines;
    std::map<size_t, double> callees;
    for (const ShaderCode::Step& step : costs_.stepsOf(function)) {
      if (step.line.line) lines[step.line] += costs_.ownCost(step) * part;
      if (step.callee) callees[*step.callee] += costs_.calleeCost(step) * part;
    }
    if (!lines.empty())
      locate(bar, std::ranges::max_element(lines, {}, [](const auto& each) { return each.second; })->first);
    for (const auto& [line, own] : lines) {
      if (!isShown(own)) continue;
      const std::string_view name = line.file->name;
      Bar& child = bar.children.emplace_back(
          barOf(Kind::Line, text("{}:{}", name.substr(name.find_last_of("/\\") + 1), line.line), path, own));
      locate(child, line);
      child.node.executions = executions_.at(line);
    }
    for (const auto& [callee, all] : callees)
      if (depth < kDeepestCall && isShown(all)) bar.children.push_back(functionBar(callee, all, depth + 1));
    sortByCost(bar.children);
    return bar;
  }

 private:
  bool isShown(double cost) { return cost > 0 && cost >= least_ && ++bars_ < kMostBars; }

  const CostSheet::Entry& entry_;
  double least_;
  CallCosts costs_;
  std::map<CodeLine, uint64_t> executions_;
  size_t bars_ = 0;
};

// A pass that is wholly under the node has its measured time, whether or not it runs shaders.
std::map<NodeIndex, Bar> passBars(Context& context, Session& session, const CostSheet& sheet) {
  const model::Tree& tree = session.model().tree();
  std::map<NodeIndex, Bar> passes;
  const auto barFor = [&](NodeIndex pass) -> Bar& {
    const auto [place, isNew] = passes.try_emplace(pass);
    if (isNew) place->second = barOf(Kind::Pass, tree.label(pass), tree.path(pass));
    return place->second;
  };
  for (const CostSheet::Entry& entry : sheet.entries) {
    if (!entry.code) continue;
    Bar& pass = barFor(entry.pass);
    const protocol::Node& used = entry.pipeline->node;
    if (pass.children.empty() || pass.children.back().node.node != used.path)
      pass.children.push_back(barOf(Kind::Pipeline, used.label, used.path));
    Bar& pipeline = pass.children.back();
    Bar& stage =
        pipeline.children.emplace_back(barOf(Kind::Stage, text("{} shader", entry.pipeline->stages[entry.stage].title),
                                             entry.pipeline->shaders[entry.stage].path, entry.cost));
    stage.entry = &entry;
    stage.node.executions = entry.invocations();
    pipeline.cost += entry.cost;
    pass.cost += entry.cost;
  }
  if (sheet.place.pipeline || !(sheet.timed || sheet.entries.empty())) return passes;
  for (const NodeTime& time : passTimes(context, session)) {
    if (!holdsWholly(tree, sheet.place, time.node)) continue;
    Bar& pass = barFor(time.node);
    pass.cost = std::max(pass.cost, double(time.timeNs));
    pass.node.basis = protocol::FigureBasis::Measured;
  }
  return passes;
}

void adopt(Bar& parent, Bar child) {
  parent.cost += child.cost;
  if (parent.children.empty() || parent.isMeasured()) parent.node.basis = child.node.basis;
  parent.children.push_back(std::move(child));
}

Bar rootBar(const model::Tree& tree, const Place& place, std::map<NodeIndex, Bar>& passes) {
  const protocol::Node* named = place.pipeline && !place.shader ? &place.pipeline->node : place.shader;
  Bar root = barOf(Kind::Root, "Whole trace", std::nullopt);
  if (named) root = barOf(Kind::Root, named->label, named->path);
  if (!named && place.node != kRoot) root = barOf(Kind::Root, tree.label(place.node), tree.path(place.node));

  std::map<NodeIndex, Bar> tops;  // Frames, and the passes that are in none.
  for (auto& [pass, bar] : passes) {
    const NodeIndex frame = model::enclosing(tree, pass, model::NodeKind::Frame);
    if (frame == kRoot) {
      tops[pass] = std::move(bar);
    } else {
      adopt(tops.try_emplace(frame, barOf(Kind::Frame, tree.label(frame), tree.path(frame))).first->second,
            std::move(bar));
    }
  }
  for (auto& [node, bar] : tops) adopt(root, std::move(bar));
  return root;
}

struct Listing {
  double whole = 0;
  double least = 0;
  bool timed = false;
  std::vector<CostNode> nodes;

  void add(Bar& bar, std::optional<uint32_t> parent) {
    if (parent && (bar.cost <= 0 || bar.cost < least)) return;
    if (bar.entry) bar.children.push_back(StageBars(*bar.entry, least).functionBar(bar.entry->function, bar.cost));
    if (bar.node.kind == Kind::Pass || bar.node.kind == Kind::Pipeline) sortByCost(bar.children);
    bar.node.parent = parent;
    bar.node.share = whole > 0 ? std::min(bar.cost / whole, 1.0) : 0;
    if (timed) bar.node.timeNs = bar.cost;
    const auto place = static_cast<uint32_t>(nodes.size());
    nodes.push_back(std::move(bar.node));
    for (Bar& child : bar.children) add(child, place);
  }
};

protocol::CostGraph getCostGraph(Context& context, const protocol::GetCostGraphParams& params) {
  Session& session = context.session(params.trace);
  const double minShare = params.minShare.value_or(kDefaultMinShare);
  if (minShare < 0 || minShare > 1) fail(ErrorCode::InvalidParams, "minShare is {}, but must be from 0 to 1", minShare);
  const CostSheet sheet = makeCostSheet(context, session, params.node, params.disassembly);
  std::map<NodeIndex, Bar> passes = passBars(context, session, sheet);
  Bar root = rootBar(session.model().tree(), sheet.place, passes);
  Listing listing{root.cost, root.cost * minShare, sheet.timed || root.isMeasured()};
  listing.add(root, std::nullopt);
  return {std::move(listing.nodes), sheet.notes};
}

}  // namespace

void addCostGraphMethods(Methods& methods) { methods.add<protocol::GetCostGraph>(getCostGraph); }

}  // namespace vkscope::plugins
