#include "replay/model/tree.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

#include "replay/base/error.h"
#include "replay/state/labels.h"
#include "replay/state/render_pass.h"

namespace vkscope::model {
namespace {

constexpr size_t kListedArguments = 6;
constexpr size_t kListedChildren = 8;

std::string joined(const std::vector<std::string>& parts, size_t most) {
  std::string list;
  for (size_t i = 0; i < parts.size() && i <= most; ++i) list += (i ? ", " : "") + (i < most ? parts[i] : "...");
  return list;
}

}  // namespace

std::string_view nameOf(NodeKind kind) {
  constexpr std::array kNames = {"root", "frame", "submit",   "commandBuffer", "group",
                                 "pass", "draw",  "dispatch", "transfer",      "call"};
  return kNames[static_cast<size_t>(kind)];
}

std::vector<NodeIndex> Tree::children(NodeIndex index) const {
  std::vector<NodeIndex> found;
  for (NodeIndex child = index + 1; child < nodes_[index].end; child = nodes_[child].end) found.push_back(child);
  return found;
}

std::string Tree::segment(NodeIndex index) const {
  const Node& node = nodes_[index];
  // The parts of a submit that had to wait share its number.
  if (node.kind == NodeKind::Submit && node.continued) return text("submit{}-{}", node.number, index);
  return text("{}{}", node.kind == NodeKind::CommandBuffer ? "cb" : nameOf(node.kind), node.number);
}

std::string Tree::path(NodeIndex index) const {
  std::string path;
  for (; index != kRoot; index = nodes_[index].parent) path.insert(0, segment(index) + (path.empty() ? "" : "/"));
  return path;
}

std::string Tree::label(NodeIndex index) const {
  const Node& node = nodes_[index];
  if (!node.isLeaf()) return index == kRoot ? "" : labels_.at(index);

  std::vector<std::string> arguments;
  if (const auto label = state::labelOf(node.call)) arguments.emplace_back(label->name);
  const api::Type& type = api::argumentsOf(node.call.call);
  api::visitHandles(node.call, [&](VkObjectType, api::Id id, const api::Member& member) {
    if (&member != type.members.data() && arguments.size() <= kListedArguments) arguments.push_back(nameOf_(id));
  });
  for (const api::Member& member : type.members) {
    const bool isCount = member.form == api::Form::Value && member.size == sizeof(uint32_t);
    if (!isCount || (node.kind != NodeKind::Draw && node.kind != NodeKind::Dispatch)) continue;
    const auto* value = static_cast<const uint32_t*>(node.call.arguments) + (member.offset / sizeof(uint32_t));
    const bool isSigned = api::typeOf(member).category == api::Category::Signed;
    arguments.push_back(isSigned ? std::to_string(static_cast<int32_t>(*value)) : std::to_string(*value));
  }
  const char* name = api::nameOf(node.call);
  return arguments.empty() ? name : text("{}({})", name, joined(arguments, kListedArguments));
}

NodeIndex Tree::find(std::string_view path) const {
  NodeIndex at = kRoot;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view wanted = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(rest.size(), wanted.size() + 1));
    if (wanted.empty()) continue;
    std::vector<NodeIndex> choices = children(at);
    // A pass may have 100,000 children, and only those with the right number are worth spelling out.
    const std::string_view digits = wanted.substr(std::min(wanted.size(), wanted.find_first_of("0123456789")));
    uint32_t number = 0;
    std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), number);
    const auto found = std::ranges::find_if(
        choices, [&](NodeIndex child) { return nodes_[child].number == number && segment(child) == wanted; });
    if (found != choices.end()) {
      at = *found;
      continue;
    }
    std::ranges::stable_partition(choices, [&](NodeIndex child) { return nodes_[child].kind != NodeKind::Call; });
    std::vector<std::string> names;
    for (size_t i = 0; i < choices.size() && i <= kListedChildren; ++i) names.push_back(segment(choices[i]));
    fail(ErrorCode::InvalidParams, "there is no node \"{}\": {} has no \"{}\"; it holds {}", path,
         at == kRoot ? "the trace" : this->path(at), wanted,
         names.empty() ? "nothing" : joined(names, kListedChildren));
  }
  return at;
}

NodeIndex Tree::lastOf(NodeIndex index) const {
  while (nodes_[index].continuation != kRoot) index = nodes_[index].continuation;
  return nodes_[index].end - 1;
}

NodeIndex Tree::renderPassAround(NodeIndex index) const {
  while (index != kRoot && nodes_[index].pass != PassKind::Render) index = nodes_[index].parent;
  return index;
}

uint32_t Tree::subpassAt(NodeIndex index) const {
  const NodeIndex pass = renderPassAround(index);
  return std::count_if(nodes_.begin() + pass, nodes_.begin() + index + 1,
                       [](const Node& node) { return node.isLeaf() && state::beginsNextSubpass(node.call.call); });
}

}  // namespace vkscope::model
