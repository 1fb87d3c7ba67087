#include "plugins/navigator/navigator.h"

#include <algorithm>
#include <unordered_set>

#include "plugins/navigator/attachments.h"
#include "plugins/navigator/filter.h"
#include "plugins/navigator/position.h"
#include "plugins/navigator/stepping.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pipelines.h"
#include "protocol/parts/insights.h"
#include "protocol/parts/profiling.h"
#include "replay/api/json.h"

namespace vkscope::plugins {
namespace {

using model::NodeIndex;

protocol::NodeKind describeKind(model::NodeKind kind) {
  switch (kind) {
    case model::NodeKind::Frame: return protocol::NodeKind::Frame;
    case model::NodeKind::Submit: return protocol::NodeKind::Submit;
    case model::NodeKind::CommandBuffer: return protocol::NodeKind::CommandBuffer;
    case model::NodeKind::Group: return protocol::NodeKind::Group;
    case model::NodeKind::Pass: return protocol::NodeKind::Pass;
    case model::NodeKind::Draw: return protocol::NodeKind::Draw;
    case model::NodeKind::Dispatch: return protocol::NodeKind::Dispatch;
    case model::NodeKind::Transfer: return protocol::NodeKind::Transfer;
    case model::NodeKind::Call: return protocol::NodeKind::Call;
    case model::NodeKind::Root: break;
  }
  fail(ErrorCode::InvalidParams, "the empty path is the top of the tree, not a node; navigator/children lists it");
}

std::optional<protocol::PassKind> describePass(model::PassKind kind) {
  switch (kind) {
    case model::PassKind::Render: return protocol::PassKind::Render;
    case model::PassKind::Compute: return protocol::PassKind::Compute;
    case model::PassKind::Transfer: return protocol::PassKind::Transfer;
    case model::PassKind::None: break;
  }
  return std::nullopt;
}

protocol::Node describeNode(const model::Tree& tree, NodeIndex index) {
  const model::Node& node = tree[index];
  protocol::Node described{.path = tree.path(index),
                           .kind = describeKind(node.kind),
                           .label = tree.label(index),
                           .hasChildren = node.end > index + 1,
                           .passKind = describePass(node.pass)};
  if (node.continued) described.continued = true;
  if (node.continuation != model::kRoot) described.continuation = tree.path(node.continuation);
  return described;
}

// The draws, dispatches and transfers, in execution order.
struct Actions {
  explicit Actions(const model::Model& model) {
    const model::Tree& tree = model.tree();
    for (NodeIndex index = 0; index < tree.size(); ++index)
      if (tree[index].isLeaf() && tree[index].kind != model::NodeKind::Call) nodes.push_back(index);
  }

  std::vector<NodeIndex> nodes;
};

// By node: whether it has an insight or holds one.
std::vector<bool> nodesWithInsights(Context& context, Session& session) {
  const model::Tree& tree = session.model().tree();
  std::unordered_set<std::string> paths;
  for (const protocol::NodeMark& mark : context.call<protocol::GetInsightMarks>({.trace = session.id()}).nodes)
    paths.insert(mark.path);
  std::vector<bool> marked(tree.size());
  marked[model::kRoot] = true;
  for (NodeIndex index = 1; index < tree.size(); ++index)
    marked[index] = marked[tree[index].parent] && paths.contains(tree.path(index));
  return marked;
}

// Counts every node of a list, and describes those on the page that was asked for.
template <class Params>
class Page {
 public:
  Page(Context& context, Session& session, const Params& params)
      : tree_(session.model().tree()),
        params_(params),
        filter_(session, params.filter.value_or(""), params.match, params.onlyCommands,
                params.onlyInsights ? nodesWithInsights(context, session) : std::vector<bool>()) {}

  const Filter& filter() const { return filter_; }
  protocol::NodeList take() { return std::move(list_); }

  void add(const protocol::Node& node) {
    if (onPage(params_, list_.total++)) list_.nodes.push_back(node);
  }
  // Null when the node is not on the page.
  protocol::Node* add(NodeIndex index) {
    return onPage(params_, list_.total++) ? &list_.nodes.emplace_back(describeNode(tree_, index)) : nullptr;
  }

 private:
  const model::Tree& tree_;
  const Params& params_;
  Filter filter_;
  protocol::NodeList list_;
};

// To match a shader is to match its pipeline, since the point is to see what draws with it.
bool matchesPipeline(const Filter& filter, const Pipeline& pipeline) {
  return filter.matches(pipeline.node.label) ||
         std::ranges::any_of(pipeline.shaders, [&](const protocol::Node& each) { return filter.matches(each.label); });
}

std::vector<NodeIndex> keptActions(const Filter& filter, const Pipeline& pipeline) {
  if (filter.excludes(pipeline.node.label)) return {};
  const bool whole = matchesPipeline(filter, pipeline);
  std::vector<NodeIndex> kept = pipeline.actions;
  std::erase_if(kept, [&](NodeIndex action) { return whole ? filter.excludes(action) : !filter.keeps(action); });
  return kept;
}

// With the times of a profile that exists already, the costliest first.
std::vector<protocol::Node> keptPipelines(Context& context, Session& session, const Filter& filter) {
  std::unordered_map<std::string, protocol::PipelineTime> times;
  for (const auto& row : context.call<protocol::ListPipelineTimes>({.trace = session.id(), .measure = false}).rows)
    times[row.path] = row;
  std::vector<protocol::Node> nodes;
  for (const Pipeline& pipeline : session.state<Pipelines>().all()) {
    if (keptActions(filter, pipeline).empty()) continue;
    protocol::Node& node = nodes.emplace_back(pipeline.node);
    if (const auto time = times.find(node.path); time != times.end()) {
      node.timeNs = time->second.timeNs;
      node.share = time->second.share;
      node.estimated = time->second.basis == protocol::FigureBasis::Estimated;
    }
  }
  std::ranges::stable_sort(nodes, std::greater(), &protocol::Node::timeNs);
  return nodes;
}

protocol::NodeList listChildren(Context& context, const protocol::ListChildrenParams& params) {
  Session& session = context.session(params.trace);
  const model::Tree& tree = session.model().tree();
  const Place place = findPlace(session, params.node.value_or(""));
  Page page(context, session, params);
  const Filter& filter = page.filter();
  if (place.shader) return {};
  if (place.pipeline) {
    const std::vector<NodeIndex> actions = keptActions(filter, *place.pipeline);
    for (const protocol::Node& shader : place.pipeline->shaders)
      if (!actions.empty() && !filter.excludes(shader.label)) page.add(shader);
    for (const NodeIndex action : actions) page.add(action);
  } else if (place.node == model::kRoot && params.groupBy == protocol::Grouping::Pipeline) {
    for (const protocol::Node& pipeline : keptPipelines(context, session, filter)) page.add(pipeline);
  } else {
    const auto kept = [&](NodeIndex index) { return filter.keeps(index); };
    for (const NodeIndex child : tree.children(place.node))
      if (protocol::Node* node = kept(child) ? page.add(child) : nullptr)
        node->hasChildren = std::ranges::any_of(tree.children(child), kept);
  }
  return page.take();
}

protocol::NodeList findNodes(Context& context, const protocol::FindNodesParams& params) {
  Session& session = context.session(params.trace);
  const model::Tree& tree = session.model().tree();
  const Place place = findPlace(session, params.under.value_or(""));
  Page page(context, session, params);
  const auto wanted = [&](protocol::NodeKind kind) { return !params.kind || kind == *params.kind; };
  const auto offer = [&](const protocol::Node& node) {
    if (wanted(node.kind) && page.filter().matches(node.label)) page.add(node);
  };
  const auto offerShaders = [&](const Pipeline& pipeline) {
    if (!page.filter().excludes(pipeline.node.label)) std::ranges::for_each(pipeline.shaders, offer);
  };
  const auto offerAt = [&](NodeIndex index) {
    if (!tree[index].continued && wanted(describeKind(tree[index].kind)) && page.filter().matches(index))
      page.add(index);
  };

  if (place.shader) return {};
  if (place.pipeline) {
    offerShaders(*place.pipeline);
    if (!page.filter().excludes(place.pipeline->node.label)) std::ranges::for_each(place.pipeline->actions, offerAt);
    return page.take();
  }

  std::vector<NodeIndex> parts{place.node};
  while (tree[parts.back()].continuation != model::kRoot) parts.push_back(tree[parts.back()].continuation);
  if (params.kind != protocol::NodeKind::Pipeline && params.kind != protocol::NodeKind::Shader) {
    for (const NodeIndex part : parts)
      for (NodeIndex index = part + 1; index < tree[part].end; ++index) offerAt(index);
    return page.take();
  }

  for (const Pipeline& pipeline : session.state<Pipelines>().all()) {
    const auto usedIn = [&](NodeIndex part) {
      const auto first = std::ranges::lower_bound(pipeline.actions, part);
      return first != pipeline.actions.end() && *first < tree[part].end;
    };
    if (std::ranges::none_of(parts, usedIn)) continue;
    offer(pipeline.node);
    offerShaders(pipeline);
  }
  return page.take();
}

protocol::NodeDetails getNode(Session& session, const protocol::GetNodeParams& params) {
  const model::Model& model = session.model();
  const Place place = findPlace(session, params.node);
  if (place.shader) return {.node = *place.shader, .pipeline = place.pipeline->node};
  if (place.pipeline) return {.node = place.pipeline->node};

  protocol::NodeDetails details{.node = describeNode(model.tree(), place.node)};
  const model::Node& node = model.tree()[place.node];
  if (node.call)
    details.call = {.name = api::nameOf(node.call),
                    .arguments = {api::toJson(node.call, [&](api::Id id) { return model.nameOf(id); })}};
  if (const Pipeline* pipeline = session.state<Pipelines>().usedBy(place.node)) details.pipeline = pipeline->node;
  for (const model::StackFrame& frame : model.stackOf(place.node)) {
    if (!details.stack) details.stack.emplace();
    if (frame.inProject || !params.onlyProject)
      details.stack->push_back({frame.function, frame.file, frame.line, frame.module, frame.inProject});
  }
  return details;
}

protocol::NodeList listActions(Session& session, const protocol::ListActionsParams& params) {
  const std::vector<NodeIndex>& actions = session.state<Actions>().nodes;
  protocol::NodeList list{.total = actions.size()};
  for (uint64_t index = params.offset; index < actions.size() && onPage(params, index); ++index)
    list.nodes.push_back(describeNode(session.model().tree(), actions[index]));
  return list;
}

protocol::NodeLocation locateNode(Session& session, const protocol::LocateNodeParams& params) {
  const model::Tree& tree = session.model().tree();
  const std::vector<NodeIndex>& actions = session.state<Actions>().nodes;
  const Place place = findPlace(session, params.node);
  const auto first = std::ranges::lower_bound(actions, place.pipeline ? place.pipeline->actions.front() : place.node);
  const auto end = place.pipeline ? first : std::ranges::upper_bound(actions, tree.lastOf(place.node));
  const auto next = place.pipeline ? first : std::ranges::upper_bound(actions, place.node);

  protocol::NodeLocation location{.index = static_cast<uint64_t>(first - actions.begin()),
                                  .count = static_cast<uint64_t>(end - first),
                                  .total = actions.size()};
  if (first != actions.begin()) location.previous = describeNode(tree, *std::prev(first));
  if (next != actions.end()) location.next = describeNode(tree, *next);
  return location;
}

}  // namespace

void addNavigatorMethods(Methods& methods) {
  methods.add<protocol::ListChildren>(listChildren);
  methods.add<protocol::FindNodes>(findNodes);
  methods.add<protocol::GetNode>(getNode);
  methods.add<protocol::ListActions>(listActions);
  methods.add<protocol::LocateNode>(locateNode);
  addAttachmentMethods(methods);
  addPositionMethods(methods);
  addSteppingMethods(methods);
}

}  // namespace vkscope::plugins
