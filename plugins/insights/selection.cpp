#include "plugins/insights/selection.h"

#include <algorithm>
#include <charconv>

#include "plugins/insights/description.h"
#include "plugins/sdk/resource_names.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::plugins::insights {
namespace {

void requireRule(Rules all, const std::string& id) {
  std::vector<std::string_view> ids;
  for (const Rule* rule : all) ids.push_back(rule->id);
  if (std::ranges::count(ids, id) == 0)
    fail(ErrorCode::InvalidParams, "there is no rule \"{}\"{}", protocol::shortened(id), protocol::suggestion(id, ids));
}

// Findings are also about allocations and pipelines, which go by their ids.
Id findObject(const Model& model, const std::string& name, std::optional<NodeIndex> at) {
  Id id = 0;
  std::from_chars(name.data() + (name.find_last_not_of("0123456789") + 1), name.data() + name.size(), id);
  if (model.find(id) && !model.findResource(id) && model.idText(id) == name) return id;
  return resourceNamed(model, name, at).resource->id;
}

NodeIndex nextPartOfPass(const model::Tree& tree, NodeIndex node) {
  return tree[node].kind == model::NodeKind::Pass ? tree[node].continuation : kRoot;
}

// Counts each insight once, however many of its places are there.
struct Tally {
  uint64_t count = 0;
  Severity severity = Severity::Note;
  const Insight* last = nullptr;

  bool add(const Insight& insight) {
    if (last == &insight) return false;
    last = &insight;
    ++count;
    severity = std::max(severity, insight.severity);
    return true;
  }
};

}  // namespace

Selection::Selection(const Model& model, Rules all, const protocol::ListInsightsParams& params)
    : model_(model), id_(params.id) {
  const std::vector<std::string> except = params.except.value_or(std::vector<std::string>());
  if (params.rule) requireRule(all, *params.rule);
  for (const std::string& id : except) requireRule(all, id);
  for (const Rule* rule : all)
    if ((!params.rule || *params.rule == rule->id) && std::ranges::count(except, rule->id) == 0 &&
        (!params.category || *params.category == describe(rule->category)))
      rules_.push_back(rule);

  std::optional<NodeIndex> under;
  if (params.under) under = model.tree().find(*params.under);
  for (NodeIndex part = under.value_or(kRoot); part != kRoot; part = nextPartOfPass(model.tree(), part))
    scopes_.push_back(part);
  if (params.resource) resource_ = findObject(model, *params.resource, under);
}

std::vector<const Finding*> Selection::placesOf(const Insight& insight) const {
  std::vector<const Finding*> places;
  if (id_ && *id_ != insight.id) return places;
  for (const Finding& place : insight.places) {
    const auto holds = [&](NodeIndex scope) {
      return place.node == scope || (place.node > scope && place.node < model_.tree()[scope].end);
    };
    if (!scopes_.empty() && std::ranges::none_of(scopes_, holds)) continue;
    if (resource_ && place.resource != resource_ && std::ranges::count(place.relatedResources, resource_) == 0)
      continue;
    places.push_back(&place);
  }
  return places;
}

protocol::InsightMarks marksOf(const Model& model, const Standing& standing,
                               const std::optional<std::vector<std::string>>& paths) {
  const model::Tree& tree = model.tree();
  std::unordered_map<NodeIndex, NodeIndex> earlierPart;
  for (NodeIndex node = 0; node < tree.size(); ++node)
    if (const NodeIndex next = nextPartOfPass(tree, node); next != kRoot) earlierPart[next] = node;

  std::map<NodeIndex, Tally> within;
  std::map<NodeIndex, Tally> own;
  std::map<Id, Tally> resources;
  for (const Entry& entry : standing.entries) {
    if (!entry.shown()) continue;
    const Insight& insight = *entry.insight;
    for (const Finding& place : insight.places) {
      own[place.node].add(insight);
      // Places come in order, so no later one is in a part that only a later part has marked.
      for (NodeIndex node = place.node; node != kRoot && within[node].add(insight); node = tree[node].parent)
        for (auto part = earlierPart.find(node); part != earlierPart.end(); part = earlierPart.find(part->second))
          within[part->second].add(insight);
      resources[place.resource].add(insight);
      for (const Id id : place.relatedResources) resources[id].add(insight);
    }
  }

  protocol::InsightMarks marks{.revision = standing.revision};
  const auto mark = [&](NodeIndex node, const Tally& tally) {
    marks.nodes.push_back({tree.path(node), tally.count, own[node].count, describe(tally.severity)});
  };
  if (paths) {
    for (const std::string& path : *paths)
      if (const auto found = within.find(tree.find(path)); found != within.end()) mark(found->first, found->second);
  } else {
    for (const auto& [node, tally] : within) mark(node, tally);
  }
  for (const auto& [id, tally] : resources)
    if (id) marks.resources.push_back({model.idText(id), tally.count, describe(tally.severity)});
  return marks;
}

}  // namespace vkscope::plugins::insights
