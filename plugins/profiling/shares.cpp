#include "plugins/profiling/shares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vkscope::plugins {

using model::NodeIndex;

std::vector<CommandShare> shareOut(const model::Tree& tree, const Profile& profile, NodeIndex pass) {
  const engine::Measurement* whole = profile.findPass(pass);
  const std::optional<NodeTime> time = whole ? profile.timeOf(*whole) : std::nullopt;
  if (!time) return {};
  const std::vector<NodeIndex> commands = commandsOf(tree, pass);
  std::vector<CommandShare> shares(commands.size());
  std::vector<double> weights(commands.size());
  std::vector<bool> timed(commands.size());
  if (const auto* rows = profile.findCommands(pass)) {
    for (const engine::Measurement& row : *rows) {
      const auto place = std::ranges::lower_bound(commands, row.node);
      const std::optional<NodeTime> own = profile.timeOf(row);
      if (!own || place == commands.end() || *place != row.node) continue;
      weights[place - commands.begin()] = static_cast<double>(own->timeNs);
      shares[place - commands.begin()].own = row.timedAmong == 1;
      timed[place - commands.begin()] = true;
    }
  }
  // Commands that could not be timed share what the others leave of the pass.
  const double left = std::max(0.0, static_cast<double>(time->timeNs) - std::reduce(weights.begin(), weights.end()));
  const auto untimed = static_cast<double>(std::count(timed.begin(), timed.end(), false));
  for (size_t index = 0; index < commands.size(); ++index)
    if (!timed[index]) weights[index] = left / untimed;
  if (std::reduce(weights.begin(), weights.end()) == 0) {
    std::ranges::fill(weights, 1);
    std::ranges::fill(shares, CommandShare{});
  }

  const double sum = std::reduce(weights.begin(), weights.end());
  double before = 0;
  uint64_t given = 0;
  for (size_t index = 0; index < commands.size(); ++index) {
    before += weights[index];
    const auto reached = static_cast<uint64_t>(std::llround(static_cast<double>(time->timeNs) * (before / sum)));
    shares[index].node = commands[index];
    shares[index].timeNs = reached - std::exchange(given, reached);
  }
  return shares;
}

const Pipeline* onlyPipelineOf(Session& session, NodeIndex node) {
  const model::Tree& tree = session.model().tree();
  const auto& pipelines = session.state<Pipelines>();
  if (tree[node].isLeaf()) return pipelines.usedBy(node);
  const std::vector<NodeIndex> commands = commandsOf(tree, node);
  const Pipeline* first = commands.empty() ? nullptr : pipelines.usedBy(commands.front());
  return std::ranges::all_of(commands, [&](NodeIndex each) { return pipelines.usedBy(each) == first; }) ? first
                                                                                                        : nullptr;
}

std::vector<NodeIndex> mixedPasses(Session& session, std::vector<NodeIndex> passes) {
  const model::Tree& tree = session.model().tree();
  std::erase_if(passes, [&](NodeIndex pass) {
    return tree[pass].pass == model::PassKind::Transfer || onlyPipelineOf(session, pass) != nullptr;
  });
  return passes;
}

std::vector<NodeIndex> allPasses(const model::Tree& tree) {
  std::vector<NodeIndex> passes;
  for (NodeIndex index = 0; index < tree.size(); ++index)
    if (tree[index].kind == model::NodeKind::Pass && !tree[index].continued) passes.push_back(index);
  return passes;
}

std::vector<protocol::PipelineTime> pipelineTimes(Session& session, const Profile& profile) {
  const auto& pipelines = session.state<Pipelines>();
  std::vector<protocol::PipelineTime> rows;
  for (const Pipeline& pipeline : pipelines.all())
    rows.push_back({.path = pipeline.node.path, .label = pipeline.node.label});

  uint64_t total = 0;
  for (const PlacedPass& pass : placePasses(profile)) {
    total += pass.timeNs;
    const bool mixed = !onlyPipelineOf(session, pass.row->node);
    for (const CommandShare& share : shareOut(session.model().tree(), profile, pass.row->node)) {
      const Pipeline* pipeline = pipelines.usedBy(share.node);
      if (!pipeline) continue;
      protocol::PipelineTime& row = rows[pipeline - pipelines.all().data()];
      row.timeNs += share.timeNs;
      ++row.commands;
      if (mixed && !share.own) row.basis = protocol::FigureBasis::Estimated;
    }
  }
  std::erase_if(rows, [](const protocol::PipelineTime& row) { return row.commands == 0; });
  for (protocol::PipelineTime& row : rows)
    row.share = total ? static_cast<double>(row.timeNs) / static_cast<double>(total) : 0;
  std::ranges::stable_sort(rows, std::greater(), &protocol::PipelineTime::timeNs);
  return rows;
}

protocol::PassKind kindOfPass(const model::Tree& tree, NodeIndex pass) {
  if (tree[pass].pass == model::PassKind::Render) return protocol::PassKind::Render;
  return tree[pass].pass == model::PassKind::Compute ? protocol::PassKind::Compute : protocol::PassKind::Transfer;
}

NodeIndex findPassAround(const model::Tree& tree, const std::string& path) {
  const NodeIndex pass = passAround(tree, tree.find(path));
  if (pass == model::kRoot)
    fail(ErrorCode::InvalidParams, "\"{}\" is not a pass, nor inside one; a pass's path ends like .../cb1/pass1", path);
  return pass;
}

}  // namespace vkscope::plugins
