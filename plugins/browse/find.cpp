// Searches the tree by words.
#include <algorithm>
#include <set>

#include "plugins/browse/browser.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/terms.h"
#include "protocol/spelling.h"
#include "replay/base/joined.h"
#include "replay/model/command_state.h"

namespace vkscope::plugins::browse {
namespace {

using model::kRoot;
using model::NodeKind;

constexpr size_t kMostLabels = 24;

// Of the names of the descriptor sets and the resources that a command is given, those that hold a term.
class GivenNames {
 public:
  GivenNames(Context& context, const model::Model& model, const std::string& filter)
      : model_(model), terms_(filter, protocol::FilterMatch::Any), cursor_(model) {
    for (const protocol::Inspected& each : context.call<protocol::ListInspected>({}).resources)
      if (each.name != each.id && terms_.hasIncluded(fold(each.name)))
        for (const protocol::CommandUse& use : context.call<protocol::ListUses>({.resource = each.id}).uses)
          resources_[use.node].insert(each.name);
  }

  // It is quickest with nodes in order.
  std::vector<std::string> at(NodeIndex node) {
    std::set<std::string> names = resources_[model_.tree().path(node)];
    if (const NodeKind kind = model_.tree()[node].kind; kind == NodeKind::Draw || kind == NodeKind::Dispatch)
      for (const auto& [number, bound] : cursor_.at(node).sets)
        if (const std::string name = model_.debugName(bound.set); terms_.hasIncluded(fold(name))) names.insert(name);
    return {names.begin(), names.end()};
  }

 private:
  const model::Model& model_;
  Terms terms_;
  model::StateCursor cursor_;
  std::map<std::string, std::set<std::string>> resources_;  // By a node's path.
};

// Each once, in the order of their first use. Empty when there is none.
std::string labelsUnder(const model::Tree& tree, NodeIndex scope) {
  std::set<std::string> seen;
  std::vector<std::string> labels;
  for (NodeIndex node = scope + 1; node < tree[scope].end; ++node)
    if (tree[node].kind == NodeKind::Group && seen.insert(tree.label(node)).second && labels.size() < kMostLabels)
      labels.push_back(std::string(protocol::shortened(tree.label(node))));
  return joined(labels) + (seen.size() > labels.size() ? text(" and {} more; `find --kind group --all` lists every one",
                                                              seen.size() - labels.size())
                                                       : "");
}

}  // namespace

std::vector<Child> Browser::find(const Spot& under, const std::string& filter, const std::optional<std::string>& kind) {
  constexpr std::array<std::string_view, 16> kKinds{
      "frame", "submit", "commandBuffer", "group",     "pass",     "draw",    "dispatch", "transfer",
      "call",  "image",  "buffer",        "structure", "pipeline", "sampler", "shader",   "insight"};
  if (kind && !std::ranges::count(kKinds, *kind))
    fail(ErrorCode::InvalidParams, "there is no kind \"{}\"{}", protocol::shortened(*kind),
         protocol::suggestion(*kind, kKinds));
  const Terms terms(filter, protocol::FilterMatch::All);
  const auto matches = [&](const std::string& words) { return terms.matches(fold(words)); };
  const auto wants = [&](std::string_view own) { return !kind || own == *kind; };
  const auto searches = [&](Section section) { return under.section == Section::Root || under.section == section; };

  std::vector<Child> found;
  std::vector<std::string> words;  // To suggest, if nothing is found.
  const bool withCalls = under.section == Section::ApiCalls || kind == "call";
  const bool hasNodes = under.hasNodes() || under.section == Section::Root;
  std::optional<GivenNames> given;
  std::vector<Child> users;  // They come last, since a resource may have hundreds.
  for (NodeIndex node = under.node + 1; hasNodes && node < tree_[under.node].end; ++node) {
    const std::string_view own = model::nameOf(tree_[node].kind);
    if (!wants(own) || tree_[node].continued || (!withCalls && !isCommand(node))) continue;
    const std::string label = tree_.label(node);
    const Pipeline* pipeline = session_.state<Pipelines>().usedBy(node);
    if (tree_[node].kind == NodeKind::Group) words.push_back(label);
    // With a kind, the labels around a node tell it from its like.
    const std::string about = joined({label, pipeline ? pipeline->node.label : "", kind ? within(node) : ""}, "\n");
    const Spot spot{withCalls ? Section::ApiCalls : Section::Commands, node};
    const auto name = [&] { return withCalls ? pathOf(spot) : tree_.path(node); };
    if (!matches(about)) {
      if (!tree_[node].isLeaf() || tree_[node].kind == NodeKind::Call || terms.hasIncluded("")) continue;
      if (!given) given.emplace(context_, session_.model(), filter);
      if (const std::vector<std::string> names = given->at(node); matches(about + "\n" + joined(names, "\n")))
        users.push_back({name(), spot, "", "with " + joined(names)});
      continue;
    }
    // A label around one pass is found once, as that pass.
    if (tree_[node].kind == NodeKind::Pass && !found.empty() && found.back().spot.node == tree_[node].parent &&
        tree_[tree_[node].parent].kind == NodeKind::Group && tree_.label(tree_[node].parent) == label)
      found.pop_back();
    found.push_back({name(), spot});
  }
  if (searches(Section::Resources))
    for (const protocol::Inspected& each : context_.call<protocol::ListInspected>({}).resources) {
      const std::string folder(kFolders.at(static_cast<size_t>(each.kind)));
      if (!wants(nameOf(each.kind)) || (!under.below.empty() && under.below[0] != folder)) continue;
      words.push_back(each.name);
      if (matches(joined({each.name, each.id, each.detail}, "\n")))
        found.push_back({"@" + each.id, {Section::Resources, kRoot, {folder, each.id}}});
    }
  if (searches(Section::Insights) && wants("insight"))
    for (const protocol::Insight& each : insights())
      if (const Spot spot{Section::Insights, kRoot, {nameOfInsight(each)}}; matches(each.rule + "\n" + each.message))
        found.push_back({pathOf(spot), spot});
  found.insert(found.end(), users.begin(), users.end());

  if (found.empty()) {
    const std::vector<std::string_view> valid(words.begin(), words.end());
    const std::string_view nearest = protocol::nearestWord(filter, valid);
    notes.push_back(nearest.empty() ? "Nothing matches." : text("Nothing matches; did you mean \"{}\"?", nearest));
    if (const std::string labels = hasNodes ? labelsUnder(tree_, under.node) : ""; !labels.empty())
      notes.push_back(text("The labels are: {}.", labels));
  }
  return found;
}

}  // namespace vkscope::plugins::browse
