#include "plugins/profiling/profile.h"

#include "plugins/profiling/profiler.h"
#include "plugins/profiling/shares.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins {
namespace {

using model::NodeIndex;

std::vector<NodeTime> timesOf(const Profile& profile, const std::vector<engine::Measurement>& rows) {
  std::vector<NodeTime> times;
  for (const engine::Measurement& row : rows)
    if (const std::optional<NodeTime> time = profile.timeOf(row)) times.push_back(*time);
  return times;
}

}  // namespace

NodeIndex passAround(const model::Tree& tree, NodeIndex node) {
  node = model::enclosing(tree, node, model::NodeKind::Pass);
  for (NodeIndex earlier = node; node != model::kRoot && tree[node].continued && earlier-- > 0;)
    if (tree[earlier].continuation == node) node = earlier;
  return node;
}

std::vector<NodeIndex> commandsOf(const model::Tree& tree, NodeIndex pass) {
  std::vector<NodeIndex> commands;
  for (NodeIndex part = pass; part != model::kRoot; part = tree[part].continuation)
    for (NodeIndex index = part; index < tree[part].end; ++index)
      if (tree[index].isLeaf() && tree[index].kind != model::NodeKind::Call) commands.push_back(index);
  return commands;
}

std::vector<NodeTime> passTimes(Context& context, Session& session) {
  const auto profile = Profiler::of(context, session).measure(context.beginLongWork());
  return timesOf(*profile, profile->passes.rows);
}

std::vector<NodeTime> commandTimes(Context& context, Session& session, NodeIndex pass) {
  const auto profile = Profiler::of(context, session).measure(context.beginLongWork(), {pass});
  const auto* rows = profile->findCommands(pass);
  return rows ? timesOf(*profile, *rows) : std::vector<NodeTime>();
}

std::vector<NodeTime> sharedTimes(Context& context, Session& session, const std::vector<NodeIndex>& passes) {
  const auto profile = Profiler::of(context, session).measure(context.beginLongWork(), mixedPasses(session, passes));
  std::vector<NodeTime> times;
  for (const NodeIndex pass : passes)
    for (const CommandShare& share : shareOut(session.model().tree(), *profile, pass))
      times.push_back({share.node, share.timeNs, share.timeNs, share.timeNs});
  std::ranges::sort(times, {}, &NodeTime::node);
  return times;
}

}  // namespace vkscope::plugins
