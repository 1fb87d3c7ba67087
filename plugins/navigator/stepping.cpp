#include "plugins/navigator/stepping.h"

#include <algorithm>

#include "plugins/navigator/breakpoints.h"
#include "plugins/navigator/filter.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pipelines.h"
#include "replay/model/setters.h"
#include "replay/state/bindings.h"
#include "replay/state/effects.h"

namespace vkscope::plugins {
namespace {

using model::NodeIndex;
using protocol::Motion;

// The root stands for what is before the first node, and the tree's size for what is after the last.
NodeIndex targetOf(const model::Tree& tree, NodeIndex from, Motion motion) {
  switch (motion) {
    case Motion::In: return from + 1;
    case Motion::Over: return from == model::kRoot ? 1 : tree[from].end;
    case Motion::Out: return tree[tree[from].parent].end;
    case Motion::Forward: return tree.size();
    case Motion::Reverse: return model::kRoot;
    case Motion::Back: break;
  }
  if (from == model::kRoot) return from;
  NodeIndex previous = from - 1;
  while (previous != tree[from].parent && tree[previous].parent != tree[from].parent) previous = tree[previous].parent;
  return previous;
}

protocol::Stop runFrom(Context& context, const protocol::RunFromParams& params) {
  Session& session = context.session(params.trace);
  const model::Tree& tree = session.model().tree();
  if (tree.size() < 2) fail(ErrorCode::InvalidParams, "the trace has no commands to step through");
  const NodeIndex from = momentAt(session, params.from.value_or(""));
  NodeIndex target = targetOf(tree, from, params.motion);
  const bool forward = target > from;
  while (target != model::kRoot && target < tree.size() && isPlainCall(tree[target]))
    target = targetOf(tree, target, forward ? Motion::In : Motion::Back);

  protocol::Stop stop{.reason = protocol::StopReason::Step};
  for (uint32_t index = 0; params.breakpoints && index < params.breakpoints->size(); ++index) {
    const std::vector<NodeIndex> stops = stopsOf(session, (*params.breakpoints)[index]);
    const auto edge =
        forward != params.inclusive ? std::ranges::upper_bound(stops, from) : std::ranges::lower_bound(stops, from);
    if (edge == (forward ? stops.end() : stops.begin())) continue;
    const NodeIndex met = forward ? *edge : *std::prev(edge);
    if (forward ? met > target : met < target) continue;
    if (met != target) stop.breakpoints.clear();
    target = met;
    stop.breakpoints.push_back(index);
    stop.reason = protocol::StopReason::Breakpoint;
  }
  if (target == model::kRoot) stop.reason = protocol::StopReason::Start;
  if (target == tree.size()) stop.reason = protocol::StopReason::End;
  stop.node = context.call<protocol::GetNode>({.node = tree.path(std::clamp(target, 1U, tree.size() - 1))}).node;
  return stop;
}

protocol::BreakpointCheck checkBreakpoint(Session& session, const protocol::CheckBreakpointParams& params) {
  protocol::BreakpointCheck check{.stops = stopsOf(session, params.breakpoint).size()};
  if (check.stops == 0) check.problem = whyNoStops(session, params.breakpoint);
  return check;
}

// The access table will not do, since it lists a read only once for each pass.
std::vector<protocol::ResourceUse> usesOf(const model::Model& model, const state::DescriptorSets& sets,
                                          const model::Step& batch, NodeIndex node) {
  using Kind = state::Access::Kind;
  std::map<api::Id, bool> written;
  NodeIndex index = batch.node;
  state::ShaderUses shaders;
  model::AddressCursor addresses(model.addressChanges());
  state::Bindings bindings(model, sets, shaders, addresses.at(batch.device, batch.node));
  state::Effects effects(model, &bindings, [&](const state::Access& access) {
    if (index == node && (access.kind == Kind::Read || access.kind == Kind::Write || access.cleared))
      written[access.resource] |= access.kind != Kind::Read;
  });
  for (; index <= node; ++index) {
    if (index == node) bindings.forgetArrays();
    if (model.tree()[index].isLeaf()) effects.apply(model.tree()[index].call);
  }
  std::vector<protocol::ResourceUse> uses;
  for (const auto& [id, isWritten] : written)
    if (model.findResource(id))
      uses.push_back({.resource = model.nameOf(id), .resourceId = model.idText(id), .written = isWritten});
  return uses;
}

protocol::CommandState getState(Context& context, const protocol::GetStateParams& params) {
  Session& session = context.session(params.trace);
  const model::Model& model = session.model();
  const NodeIndex node = momentAt(session, params.node);
  state::DescriptorSets sets;
  for (const model::Step& step : model.steps()) {
    if (!step.isBatch()) {
      sets.apply(model, step.record);
    } else if (step.node <= node && node < step.end) {
      protocol::CommandState state{.resources = usesOf(model, sets, step, node)};
      // A primary command buffer starts with no state.
      const model::Node& at = model.tree()[node];
      if (at.kind == model::NodeKind::CommandBuffer && !at.secondary && !at.continued) return state;
      for (const NodeIndex setter : model::settersBefore(model.tree(), step, node))
        state.setters.push_back(context.call<protocol::GetNode>({.node = model.tree().path(setter)}));
      return state;
    }
  }
  return {};
}

}  // namespace

void addSteppingMethods(Methods& methods) {
  methods.add<protocol::RunFrom>(runFrom);
  methods.add<protocol::CheckBreakpoint>(checkBreakpoint);
  methods.add<protocol::GetState>(getState);
}

}  // namespace vkscope::plugins
