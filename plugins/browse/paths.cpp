// Moves through the tree: by paths, labels, links and steps.
#include <algorithm>
#include <set>

#include "plugins/browse/browser.h"
#include "plugins/sdk/terms.h"
#include "protocol/spelling.h"
#include "replay/base/joined.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins::browse {
namespace {

using model::kRoot;
using model::NodeKind;

constexpr size_t kMostNamed = 8;

std::optional<Section> sectionNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kSections, name);
  if (found == kSections.end()) return std::nullopt;
  return static_cast<Section>(found - kSections.begin());
}

std::optional<NodeIndex> nodeAt(const model::Tree& tree, const std::string& path) {
  try {
    return tree.find(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Spot parentOf(const model::Tree& tree, Spot spot) {
  if (!spot.below.empty()) {
    spot.below.pop_back();
    return spot;
  }
  return spot.node == kRoot ? Spot{} : Spot{spot.section, tree[spot.node].parent};
}

std::string firstFew(std::vector<std::string> names) {
  if (names.size() > kMostNamed) {
    const size_t more = names.size() - kMostNamed;
    names.resize(kMostNamed);
    return text("{} and {} more", joined(names), more);
  }
  return joined(names);
}

bool isLabel(const model::Node& node) { return node.kind == NodeKind::Group || node.kind == NodeKind::Pass; }

}  // namespace

Browser::Browser(Context& context, const std::optional<std::string>& trace)
    : context_(context), session_(context.session(trace)), tree_(session_.model().tree()) {}

std::string Browser::pathOf(const Spot& spot) const {
  if (spot.section == Section::Root) return "/";
  return "/" + joined({std::string(kSections.at(static_cast<size_t>(spot.section))), tree_.path(spot.node),
                       joined(spot.below, "/")},
                      "/");
}

Spot Browser::spotOfNode(const std::string& path) const {
  const NodeIndex node = tree_.find(path);
  return {isCommand(node) ? Section::Commands : Section::ApiCalls, node};
}

std::optional<Spot> Browser::spotOfResource(const std::string& name) {
  const std::optional<protocol::Inspected> found = inspect(name);
  if (!found) return std::nullopt;
  return Spot{Section::Resources, kRoot, {std::string(kFolders.at(static_cast<size_t>(found->kind))), found->id}};
}

Spot Browser::resolve(const std::string& from, const std::string& path) {
  const Spot start = path.starts_with('/') ? Spot{} : walk({}, from);
  // A node's whole path may begin as a child's does, with `group1`.
  if (path.find('/') != std::string::npos && !nodeAt(tree_, tree_.path(start.node) + "/" + path))
    if (nodeAt(tree_, path).value_or(kRoot) != kRoot) return spotOfNode(path);
  return walk(start, path);
}

Spot Browser::walk(Spot spot, std::string_view path) {
  bool isFirst = true;
  while (!path.empty()) {
    const std::string name(path.substr(0, path.find('/')));
    // A program's names may have slashes of their own.
    if (!name.empty() && name.size() < path.size() && name != ".." && !sectionNamed(name) && !childNamed(spot, name)) {
      const std::string rest(path);
      std::optional<Spot> whole = rest.starts_with('@') ? spotOfResource(rest.substr(1)) : labelled(spot, rest);
      if (!whole && isFirst) whole = labelled({}, rest);
      if (whole) return *whole;
    }
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    if (!name.empty() && name != ".") spot = follow(spot, name, isFirst);
    isFirst = false;
  }
  return spot;
}

std::optional<Spot> Browser::childNamed(const Spot& spot, const std::string& name) {
  if (spot.hasNodes() && spot.below.empty())
    if (const auto node = nodeAt(tree_, tree_.path(spot.node) + "/" + name))
      return Spot{isCommand(*node) ? spot.section : Section::ApiCalls, *node};
  if (spot.section == Section::Commands && spot.node != kRoot) {
    Spot child = spot;
    child.below.push_back(name);
    if (boundOf(child)) return child;
    // A binding may be named by its slot, and from its command.
    for (const Bound& group : boundAt(spot.node))
      for (const Bound& each : group.children)
        if ((spot.below.empty() || spot.below == std::vector{group.name}) &&
            (each.name == name || each.item.value_or(protocol::BoundItem{}).slot == name))
          return Spot{spot.section, spot.node, {group.name, each.name}};
  }
  if (spot.hasNodes()) return std::nullopt;
  for (const Child& child : children(spot))
    if (child.name == name) return child.spot;
  return std::nullopt;
}

// The outermost node with that label, if the others are only its repeats, as in later frames.
std::optional<Spot> Browser::labelled(const Spot& spot, const std::string& label) {
  if (!spot.below.empty() || (!spot.hasNodes() && spot.section != Section::Root)) return std::nullopt;
  const std::string wanted = fold(label);
  // A call's label is costly to make.
  const bool isCall = wanted.starts_with("vk");
  const auto fits = [&](NodeIndex node) {
    return (isCall || !tree_[node].isLeaf()) && isCommand(node) && fold(tree_.label(node)) == wanted;
  };
  std::vector<NodeIndex> found;
  std::set<std::string> around;
  for (NodeIndex node = spot.node + 1; node < tree_[spot.node].end; ++node) {
    if (tree_[node].continued || !fits(node)) continue;
    if (around.insert(within(node)).second) found.push_back(node);
    node = tree_[node].end - 1;
  }
  if (found.empty()) return std::nullopt;
  if (const auto own = std::ranges::find(found, spot.node, [&](NodeIndex node) { return tree_[node].parent; });
      own != found.end())
    found = {*own};
  if (found.size() > 1) {
    std::vector<std::string> choices;
    for (const NodeIndex node : found) {
      NodeIndex outer = tree_[node].parent;
      while (outer != kRoot && !isLabel(tree_[outer])) outer = tree_[outer].parent;
      choices.push_back(outer == kRoot ? tree_.path(node) : text("\"{}/{}\"", tree_.label(outer), tree_.label(node)));
    }
    fail(ErrorCode::InvalidParams, "several places have the label \"{}\": {}", label, firstFew(choices));
  }
  // A label around one pass names that pass too.
  NodeIndex node = found[0];
  std::vector<NodeIndex> inside = tree_.children(node);
  std::erase_if(inside, [&](NodeIndex each) { return !isCommand(each); });
  if (inside.size() == 1 && fits(inside[0])) node = inside[0];
  return Spot{spot.hasNodes() ? spot.section : Section::Commands, node};
}

Spot Browser::follow(const Spot& spot, const std::string& name, bool isFirst) {
  if (name == "..") return parentOf(tree_, spot);
  std::vector<std::string> near;
  const auto refuse = [&](const std::string& what, const std::string& otherwise) -> Spot {
    const std::vector<std::string_view> words(near.begin(), near.end());
    const std::string_view nearest = protocol::nearestWord(name, words);
    fail(ErrorCode::InvalidParams, "{}; {}", what, nearest.empty() ? otherwise : text("did you mean \"{}\"?", nearest));
  };
  const auto addResources = [&](const std::string& prefix) {
    for (const protocol::Inspected& each : context_.call<protocol::ListInspected>({}).resources)
      near.insert(near.end(), {prefix + each.name, prefix + each.id});
  };

  if (name.starts_with('@')) {
    if (const auto resource = spotOfResource(name.substr(1))) return *resource;
    addResources("@");
    // It says so when several have the name.
    if (std::ranges::count(near, name) > 1) context_.call<protocol::DescribeResource>({.resource = name.substr(1)});
    return refuse(text("there is no resource \"{}\"", protocol::shortened(name.substr(1))), "/resources lists them");
  }
  if (const auto child = childNamed(spot, name)) return *child;
  for (const auto& [link, target] : links(spot)) {
    if (link == name) return target;
    near.push_back(link);
  }
  if (isFirst || spot.section == Section::Root) {
    if (const auto section = sectionNamed(name)) return {*section};
    if (nodeAt(tree_, name)) return spotOfNode(name);
    near.insert(near.end(), kSections.begin(), kSections.end());
  }
  if (const auto node = labelled(spot, name)) return *node;
  // From a binding, the others of its command are at hand; and from a command, the labels further out.
  for (Spot outer = spot; isFirst && outer.section != Section::Root;) {
    const bool wasBinding = outer.section == Section::Commands && !outer.below.empty();
    outer = parentOf(tree_, outer);
    if (const auto found = wasBinding ? childNamed(outer, name) : std::nullopt) return *found;
    if (const auto found = labelled(outer, name)) return *found;
  }
  if (isFirst || spot.section == Section::Resources) {
    if (const auto resource = spotOfResource(name)) return *resource;
    addResources("");
  }

  std::vector<std::string> held;
  // Listing the times would measure them.
  for (const Child& child : children(spot.section == Section::Performance ? Spot{Section::Commands, spot.node} : spot))
    held.push_back(child.name.substr(0, child.name.find('/')));
  near.insert(near.begin(), held.begin(), held.end());
  if (spot.section == Section::Commands && spot.node != kRoot)
    for (const Bound& group : boundAt(spot.node))
      for (const Bound& each : group.children) near.push_back(each.name);
  const NodeIndex scope = isFirst ? kRoot : spot.node;
  for (NodeIndex node = scope + 1; node < tree_[scope].end; ++node)
    if (isLabel(tree_[node])) near.push_back(tree_.label(node));
  return refuse(text("there is no \"{}\" in {}", protocol::shortened(name), pathOf(spot)),
                held.empty() ? "it holds nothing" : "it holds " + firstFew(held));
}

std::vector<std::pair<std::string, Spot>> Browser::links(const Spot& spot) {
  std::vector<std::pair<std::string, Spot>> found;
  const auto addResource = [&](const std::optional<std::string>& id) {
    if (const auto target = id ? spotOfResource(*id) : std::nullopt) found.emplace_back("resource", *target);
  };
  const auto addWriter = [&](const std::string& id, NodeIndex before) {
    const std::vector<protocol::CommandUse> uses =
        context_.call<protocol::ListUses>({.resource = id, .writes = true}).uses;
    const auto last = std::find_if(uses.rbegin(), uses.rend(), [&](const protocol::CommandUse& use) {
      return use.access != protocol::AccessMode::Discard && tree_.find(use.node) < before;
    });
    if (last != uses.rend()) found.emplace_back("writer", spotOfNode(last->node));
  };
  const auto hasContents = [](std::string_view folder) { return folder == "images" || folder == "buffers"; };

  if (spot.node != kRoot) {
    const bool isBinding = !spot.below.empty();
    if (isCommand(spot.node) && (spot.section != Section::Commands || isBinding))
      found.emplace_back("command", Spot{Section::Commands, spot.node});
    if (spot.section != Section::ApiCalls) found.emplace_back("api", Spot{Section::ApiCalls, spot.node});
    if (spot.section != Section::Performance && tree_[spot.node].kind != NodeKind::Call)
      found.emplace_back("profile", Spot{Section::Performance, spot.node});
    if (const Bound* bound = isBinding ? boundOf(spot) : nullptr; bound && bound->item) {
      addResource(bound->item->resourceId);
      if (const Spot last = found.back().second; last.section == Section::Resources && hasContents(last.below[0]))
        addWriter(last.below[1], spot.node);
      if (bound->item->setBy) found.emplace_back("setter", spotOfNode(*bound->item->setBy));
    }
  } else if (spot.section == Section::Resources && spot.below.size() == 2 && hasContents(spot.below[0])) {
    addWriter(spot.below[1], tree_.size());
  } else if (spot.section == Section::Insights && !spot.below.empty()) {
    const protocol::Insight& insight = insightOf(spot);
    if (insight.node && nodeAt(tree_, *insight.node)) found.emplace_back("command", spotOfNode(*insight.node));
    addResource(insight.resourceId);
  }
  return found;
}

Spot Browser::step(const Spot& from, int64_t by) {
  if (by == 0) return from;
  // `index` is of the first one that a step forward comes to, and `back` is one past the first that a step back does.
  const auto target = [&](uint64_t index, uint64_t back, uint64_t total, std::string_view noun) {
    const uint64_t room = by > 0 ? total - index : back;
    const uint64_t steps = by > 0 ? static_cast<uint64_t>(by) : 0 - static_cast<uint64_t>(by);
    if (steps > room)
      fail(ErrorCode::InvalidParams, "there {} {} {}",
           room == 0 ? text("is no {}", noun) : text("{} only {}", room == 1 ? "is" : "are", counted(room, noun)),
           by > 0 ? "after" : "before", pathOf(from));
    return by > 0 ? index + steps - 1 : back - steps;
  };

  if (from.section == Section::Commands || from.section == Section::Root) {
    const uint64_t total = context_.call<protocol::ListActions>({.limit = 0}).total;
    uint64_t index = 0;
    uint64_t back = total;
    if (from.node != kRoot) {
      const protocol::NodeLocation location = context_.call<protocol::LocateNode>({.node = tree_.path(from.node)});
      back = location.index;
      index = back + (tree_[from.node].isLeaf() ? location.count : 0);
    }
    const auto action =
        context_.call<protocol::ListActions>({.offset = target(index, back, total, "command"), .limit = 1});
    Spot spot{Section::Commands, tree_.find(action.nodes.at(0).path), from.below};
    if (!spot.below.empty() && !boundOf(spot)) spot.below.clear();
    return spot;
  }

  Spot parent = parentOf(tree_, from);
  if (from.section == Section::Performance && from.node != kRoot) {
    if (tree_[from.node].kind == NodeKind::Pass) parent.node = kRoot;
    if (tree_[from.node].isLeaf()) parent.node = model::enclosing(tree_, from.node, NodeKind::Pass);
  }
  const std::vector<Child> siblings = children(parent);
  const auto own = std::ranges::find(siblings, from, &Child::spot);
  if (own == siblings.end())
    fail(ErrorCode::InvalidParams, "{} is in no list to step through; go to one of its rows", pathOf(from));
  const auto index = static_cast<uint64_t>(own - siblings.begin());
  return siblings[target(index + 1, index, siblings.size(), "row")].spot;
}

}  // namespace vkscope::plugins::browse
