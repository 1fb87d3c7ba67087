#include "replay/engine/command_groups.h"

#include <numeric>

#include "replay/engine/timer.h"

namespace vkscope::engine {
namespace {

using model::kRoot;
using model::NodeIndex;

constexpr size_t kPieces = 8;

void divide(std::span<Measurement> rows, size_t pieces, std::vector<std::span<Measurement>>& groups) {
  pieces = std::clamp<size_t>(pieces, 1, rows.size());
  for (size_t i = 0; i < pieces; ++i) {
    const size_t first = rows.size() * i / pieces;
    groups.push_back(rows.subspan(first, (rows.size() * (i + 1) / pieces) - first));
  }
}

bool hasActionBetween(const model::Tree& tree, NodeIndex before, NodeIndex after) {
  for (NodeIndex index = before + 1; index < after; ++index)
    if (tree[index].isLeaf() && tree[index].kind != model::NodeKind::Call) return true;
  return false;
}

}  // namespace

CommandGroups::CommandGroups(const model::Model& model, std::span<Measurement> rows, uint32_t mostSplits)
    : allowance_(std::max<size_t>(mostSplits / (kRefinements + 1), 1)) {
  const model::Tree& tree = model.tree();
  const std::set<api::Id> copiedPools = copiedQueryPools(tree);
  for (size_t next = 0; next < rows.size();) {
    NodeIndex pass = rows[next].node;
    while (tree[pass].kind != model::NodeKind::Pass) pass = tree[pass].parent;
    const auto obstacles = obstaclesToSplitting(model, pass, copiedPools);
    std::vector<Group> stretches;
    size_t count = 0;
    for (; next < rows.size() && rows[next].node < tree[pass].end; ++next) {
      if (const auto obstacle = obstacles.find(rows[next].node); obstacle != obstacles.end()) {
        rows[next].whyNoTime = obstacle->second;
        continue;
      }
      const bool joins = count++ && !hasActionBetween(tree, stretches.back().back().node, rows[next].node);
      if (!joins) stretches.push_back(rows.subspan(next, 0));
      stretches.back() = {stretches.back().data(), stretches.back().size() + 1};
    }
    if (!count) continue;
    const bool alone = count <= mostSplits || tree[pass].pass != model::PassKind::Render;
    OfPass& of = passes_.emplace_back(OfPass{pass});
    for (const Group stretch : stretches)
      divide(stretch, alone ? stretch.size() : allowance_ * stretch.size() / count, of.groups);
  }
}

std::vector<Section> CommandGroups::sections() const {
  std::vector<Section> all;
  for (const OfPass& pass : passes_) {
    all.insert(all.end(), kEmptySections, {pass.groups.front().front().node, kRoot});
    for (const Group group : pass.groups) all.push_back({group.front().node, group.back().node});
  }
  return all;
}

bool CommandGroups::canRefine() const {
  return refinements_ < kRefinements &&
         std::ranges::any_of(
             passes_,
             [](const OfPass& pass) {
               return std::ranges::any_of(pass.groups, [](Group group) { return group.size() > 1; });
             });
}

void CommandGroups::refine(std::span<const double> ns) {
  ++refinements_;
  for (OfPass& pass : passes_) {
    ns = ns.subspan(kEmptySections);
    std::vector<size_t> order(pass.groups.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](size_t index) { return ns[index]; });
    std::vector<size_t> pieces(order.size());
    size_t left = allowance_;
    for (const size_t index : order) {
      pieces[index] = std::min({kPieces, pass.groups[index].size(), left + 1});
      left -= pieces[index] - 1;
    }
    ns = ns.subspan(order.size());
    std::vector<Group> finer;
    for (size_t index = 0; index < pieces.size(); ++index) divide(pass.groups[index], pieces[index], finer);
    pass.groups = std::move(finer);
  }
}

std::vector<SplitCost> CommandGroups::deliver(const std::vector<std::vector<double>>& runs) const {
  std::vector<SplitCost> costs;
  size_t section = 0;
  for (const OfPass& pass : passes_) {
    std::vector<double> empty;
    for (const size_t end = section + kEmptySections; section < end; ++section)
      for (const std::vector<double>& run : runs) empty.push_back(run[section]);
    const double cost = costs.emplace_back(SplitCost{pass.node, spreadOf(empty).median}).ns;
    for (const Group group : pass.groups) {
      for (Measurement& row : group) {
        row.timedAmong = group.size();
        for (const std::vector<double>& run : runs)
          row.isolatedNs.push_back(lessCost(run[section], cost) / row.timedAmong);
      }
      ++section;
    }
  }
  return costs;
}

}  // namespace vkscope::engine
