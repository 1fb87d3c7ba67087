#include "plugins/navigator/navigator.h"

#include <cstring>

#include "plugins/sdk/methods.h"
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

// Whether a node from `first` up to `end` has the filter's text in its label.
bool anyMatches(const model::Tree& tree, NodeIndex first, NodeIndex end, const std::optional<std::string>& filter) {
  for (NodeIndex index = first; index < end; ++index)
    if (!filter || strcasestr(tree.label(index).c_str(), filter->c_str())) return true;
  return false;
}

protocol::NodeList listChildren(Session& session, const protocol::ListChildrenParams& params) {
  const model::Tree& tree = session.model().tree();
  protocol::NodeList list;
  for (const NodeIndex child : tree.children(params.node ? tree.find(*params.node) : model::kRoot))
    if (anyMatches(tree, child, tree[child].end, params.filter) && onPage(params, list.total++))
      list.nodes.push_back(describeNode(tree, child));
  return list;
}

protocol::NodeList findNodes(Session& session, const protocol::FindNodesParams& params) {
  const model::Tree& tree = session.model().tree();
  protocol::NodeList list;
  NodeIndex part = params.under ? tree.find(*params.under) : model::kRoot;
  do {
    for (NodeIndex index = part + 1; index < tree[part].end; ++index) {
      if (tree[index].continued || (params.kind && describeKind(tree[index].kind) != *params.kind)) continue;
      if (anyMatches(tree, index, index + 1, params.filter) && onPage(params, list.total++))
        list.nodes.push_back(describeNode(tree, index));
    }
    part = tree[part].continuation;
  } while (part != model::kRoot);
  return list;
}

protocol::NodeDetails getNode(Session& session, const protocol::GetNodeParams& params) {
  const model::Model& model = session.model();
  const NodeIndex index = model.tree().find(params.node);
  protocol::NodeDetails details{.node = describeNode(model.tree(), index)};
  if (const api::Record& call = model.tree()[index].call)
    details.call = {.name = api::nameOf(call),
                    .arguments = {api::toJson(call, [&](api::Id id) { return model.nameOf(id); })}};
  return details;
}

}  // namespace

void addNavigatorMethods(Methods& methods) {
  methods.add<protocol::ListChildren>(listChildren);
  methods.add<protocol::FindNodes>(findNodes);
  methods.add<protocol::GetNode>(getNode);
}

}  // namespace vkscope::plugins
