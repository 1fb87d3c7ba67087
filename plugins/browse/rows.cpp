// What each place holds, and the row that stands for it.
#include <algorithm>
#include <cctype>
#include <set>

#include "plugins/browse/browser.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/terms.h"
#include "protocol/parts/insights.h"
#include "replay/base/joined.h"
#include "replay/base/units.h"
#include "replay/model/command_state.h"
#include "replay/model/enclosing.h"
#include "replay/state/labels.h"

namespace vkscope::plugins::browse {
namespace {

using model::kRoot;
using model::NodeKind;
using protocol::BoundKind;
using protocol::BrowseItem;
using enum protocol::BrowseAction;

constexpr std::string_view kArrow = " › ";
constexpr size_t kMostInStage = 6;
// How much longer than in an earlier frame a pass must take, beyond both intervals, for its row to say so.
constexpr double kNotablySlower = 1.5;

bool isPlain(unsigned char letter) {
  return letter < 0x80 &&
         (std::isalnum(letter) || std::string_view("_.+-[]").find(static_cast<char>(letter)) != std::string::npos);
}

// A name that can be typed, and that is not a row's number.
bool isName(const std::string& name) {
  return std::ranges::all_of(name, isPlain) && name.find_first_not_of("0123456789") != std::string::npos &&
         name.find_first_not_of(".-") != std::string::npos;
}

std::string slugOf(std::string_view words) {
  std::string slug;
  for (const char letter : fold(words))
    if (isPlain(letter) || !slug.ends_with('_')) slug += isPlain(letter) ? letter : '_';
  return slug;
}

// The first choice that is a name and is free, else the last with a number.
std::string claim(std::set<std::string>& taken, const std::vector<std::string>& choices) {
  for (const std::string& choice : choices)
    if (isName(choice) && taken.insert(choice).second) return choice;
  for (size_t number = 2;; ++number)
    if (const auto [name, isNew] = taken.insert(text("{}{}", choices.back(), number)); isNew) return *name;
}

bool isGrouped(BoundKind kind) {
  return kind == BoundKind::Shader || kind == BoundKind::Descriptor || kind == BoundKind::Constant ||
         kind == BoundKind::Address || kind == BoundKind::State;
}

std::vector<protocol::BrowseAction> actionsOf(protocol::InspectedKind kind) {
  switch (kind) {
    case protocol::InspectedKind::Image: return {Info, Print, Fetch, History, Why};
    case protocol::InspectedKind::Buffer: return {Info, Print, Fetch, Why};
    case protocol::InspectedKind::Pipeline: return {Info, Source};
    case protocol::InspectedKind::Shader: return {Info, Source, Fetch};
    default: return {Info};
  }
}

std::string timeText(const protocol::TimeRow& row) {
  return text("{}{} ({} to {}), {:.1f}%", row.basis == protocol::FigureBasis::Estimated ? "about " : "",
              humanTime(static_cast<double>(row.timeNs)), humanTime(static_cast<double>(row.lowNs)),
              humanTime(static_cast<double>(row.highNs)), row.share * 100);
}

bool isInside(const std::string& path, const std::string& scope) {
  return scope.empty() || path == scope || path.starts_with(scope + "/");
}

// Null unless the node is a pass, and all its commands have one pipeline.
const Pipeline* solePipelineOf(Session& session, NodeIndex pass) {
  const model::Tree& tree = session.model().tree();
  const Pipeline* sole = nullptr;
  for (NodeIndex inner = pass + 1; tree[pass].kind == NodeKind::Pass && inner < tree[pass].end; ++inner) {
    const Pipeline* each = session.state<Pipelines>().usedBy(inner);
    if (each && sole && each != sole) return nullptr;
    if (each) sole = each;
  }
  return sole;
}

// Whether a pass has a debug label that no other pass has with it.
bool hasOwnLabel(const model::Tree& tree, NodeIndex pass) {
  const NodeIndex group = model::enclosing(tree, pass, NodeKind::Group);
  if (group == kRoot || tree.label(group) != tree.label(pass)) return false;
  for (NodeIndex inner = group + 1; inner < tree[group].end; ++inner)
    if (tree[inner].kind == NodeKind::Pass && inner != pass && tree.label(inner) == tree.label(pass)) return false;
  return true;
}

std::string lastStepOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

std::string summaryOf(const protocol::BoundItem& item, const std::string& set) {
  if (item.kind == BoundKind::State) return item.problem.value_or(item.value.value_or(""));
  if (!item.resourceId && item.value)
    return joined({text("{} = {}", item.type, *item.value), item.problem.value_or("")});
  std::string range;
  if (item.offset && item.size && item.kind != BoundKind::Constant)
    range = text("{} at {}", humanBytes(*item.size), *item.offset);
  const bool isWritten = item.access == protocol::AccessMode::Write || item.access == protocol::AccessMode::ReadWrite;
  return joined({item.problem.value_or(""), item.type, isWritten && item.kind != BoundKind::Attachment ? "written" : "",
                 range, item.subresource.value_or(""), item.value.value_or(""),
                 set.empty() ? "" : text("set \"{}\"", set)});
}

std::string nameOfInsight(const protocol::Insight& insight) {
  return slugOf(text("{}-{}", insight.rule, insight.id.substr(0, 6)));
}

bool Browser::isCommand(NodeIndex node) const {
  return tree_[node].kind != NodeKind::Call || state::labelOf(tree_[node].call);
}

std::string Browser::within(NodeIndex node) const {
  std::vector<std::string> labels;
  std::string last = tree_[node].isLeaf() ? "" : tree_.label(node);
  for (NodeIndex outer = tree_[node].parent; outer != kRoot; outer = tree_[outer].parent) {
    if (tree_[outer].kind != NodeKind::Group && tree_[outer].kind != NodeKind::Pass) continue;
    if (std::string label = tree_.label(outer); label != last) labels.insert(labels.begin(), last = std::move(label));
  }
  return joined(labels, kArrow);
}

std::string Browser::workIn(NodeIndex node) const {
  std::map<NodeKind, uint64_t> counts;
  for (NodeIndex inner = node + 1; inner < tree_[node].end; ++inner) ++counts[tree_[inner].kind];
  const auto some = [&](NodeKind kind, std::string_view noun, std::string_view plural = {}) {
    return counts[kind] ? counted(counts[kind], noun, plural) : "";
  };
  const std::string work =
      joined({some(NodeKind::Frame, "frame"), some(NodeKind::Pass, "pass", "passes"), some(NodeKind::Draw, "draw"),
              some(NodeKind::Dispatch, "dispatch", "dispatches"), some(NodeKind::Transfer, "transfer")});
  return work.empty() ? "no draw, dispatch or transfer" : work;
}

const std::vector<Bound>& Browser::boundAt(NodeIndex node) {
  if (const auto known = bound_.find(node); known != bound_.end()) return known->second;
  const protocol::BoundList list = context_.call<protocol::ListBindings>({.at = tree_.path(node)});
  std::vector<Bound> all;
  std::set<std::string> taken;
  std::optional<model::CommandState> state;
  const auto setOf = [&](const protocol::BoundItem& item) -> std::string {
    const NodeKind kind = tree_[node].kind;
    if (!item.set || (kind != NodeKind::Draw && kind != NodeKind::Dispatch)) return "";
    if (!state) state = model::commandStateAt(session_.model(), node);
    const auto found = state->sets.find(*item.set);
    return found == state->sets.end() ? "" : session_.model().debugName(found->second.set);
  };
  auto next = list.items.begin();
  for (const protocol::BoundGroup& group : list.groups) {
    Bound folder{.title = group.title};
    std::set<std::string> inFolder;
    for (uint64_t i = 0; i < group.count; ++i) {
      const protocol::BoundItem& item = *next++;
      const std::string kind(nameOf(item.kind));
      if (item.kind == BoundKind::Shader && !folder.item) {
        folder.item = item;
      } else if (isGrouped(item.kind)) {
        folder.children.push_back({claim(inFolder, {item.name, item.slot, kind}), group.title, item, setOf(item)});
      } else {
        all.push_back({claim(taken, {item.slot, item.name, kind}), group.title, item});
      }
    }
    if (!folder.item && folder.children.empty()) continue;
    const bool isUnused = group.title.starts_with("Bound, but");
    folder.name = claim(taken, {folder.item ? folder.item->stage.value_or("shader")
                                : isUnused  ? "unused"
                                            : slugOf(group.title)});
    all.push_back(std::move(folder));
  }
  return bound_[node] = std::move(all);
}

const Bound* Browser::boundOf(const Spot& spot) {
  const std::vector<Bound>* choices = &boundAt(spot.node);
  const Bound* bound = nullptr;
  for (const std::string& name : spot.below) {
    const auto found = std::ranges::find(*choices, name, &Bound::name);
    if (found == choices->end()) return nullptr;
    bound = &*found;
    choices = &bound->children;
  }
  return bound;
}

std::optional<protocol::Inspected> Browser::inspect(const std::string& name, const std::optional<std::string>& at) {
  try {
    return context_.call<protocol::DescribeResource>({.resource = name, .at = at});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::InvalidParams) throw;
    return std::nullopt;
  }
}

const std::vector<protocol::Insight>& Browser::insights() {
  if (!insights_) insights_ = context_.call<protocol::ListInsights>({.maxPlaces = 0}).insights;
  return *insights_;
}

const protocol::Insight& Browser::insightOf(const Spot& spot) {
  const auto found = std::ranges::find(insights(), spot.below.at(0), nameOfInsight);
  if (found == insights().end()) fail(ErrorCode::InvalidParams, "the insight {} has been withdrawn", spot.below[0]);
  return *found;
}

const protocol::PassTimes& Browser::passTimes(bool measure) {
  if (passTimes_ && (passTimes_->profile || !measure)) return *passTimes_;
  passTimes_ = context_.call<protocol::ListPassTimes>({.measure = measure});
  // The nth pass with a label is set beside the quickest such in an earlier frame.
  std::map<std::pair<NodeIndex, std::string>, size_t> seen;
  std::map<std::pair<std::string, size_t>, const protocol::TimeRow*> quickest;
  for (const protocol::TimeRow& row : passTimes_->rows) {
    std::string& words = timeTexts_[row.path] = timeText(row);
    if (!row.path.starts_with("frame")) continue;
    const NodeIndex frame = tree_.find(row.path.substr(0, row.path.find('/')));
    const protocol::TimeRow*& best = quickest[{row.label, seen[{frame, row.label}]++}];
    if (best && best->timeNs && static_cast<double>(row.lowNs) > kNotablySlower * static_cast<double>(best->highNs))
      words += text(", {:.1f}× its time in {}", static_cast<double>(row.timeNs) / static_cast<double>(best->timeNs),
                    best->path.substr(0, best->path.find('/')));
    if (!best || row.timeNs < best->timeNs) best = &row;
  }
  return *passTimes_;
}

void Browser::describeNode(const Spot& spot, BrowseItem& item) {
  const model::Node& node = tree_[spot.node];
  const Pipeline* pipeline = session_.state<Pipelines>().usedBy(spot.node);
  item.kind = model::nameOf(node.kind);
  item.label = tree_.label(spot.node);
  item.summary = pipeline ? pipeline->node.label : node.isLeaf() ? "" : workIn(spot.node);
  if (spot.section == Section::ApiCalls) {
    item.actions = {Info};
    if (!node.isLeaf()) item.actions = {Go, Info};
    return;
  }
  const auto holds = [&](NodeKind kind) {
    for (NodeIndex inner = spot.node + 1; inner < node.end; ++inner)
      if (tree_[inner].kind == kind) return true;
    return false;
  };
  switch (node.kind) {
    case NodeKind::Draw: item.actions = {Go, Info, Print, Fetch, Why, Debug, Geometry, Profile}; break;
    case NodeKind::Dispatch: item.actions = {Go, Info, Print, Debug, Source, Deps, Profile}; break;
    case NodeKind::Transfer: item.actions = {Go, Info, Deps, Profile}; break;
    case NodeKind::Call: item.actions = {Info}; break;
    default:
      item.actions = {Go, Info};
      if (tree_.renderPassAround(spot.node) != kRoot || node.pass == model::PassKind::Compute)
        item.actions.insert(item.actions.end(), {Print, Fetch});
      if (holds(NodeKind::Draw)) item.actions.push_back(Why);
      item.actions.insert(item.actions.end(), {Deps, Profile});
  }
  if (const Pipeline* sole = solePipelineOf(session_, spot.node); sole && sole->node.label != item.label)
    item.summary = joined({item.summary, sole->node.label});
}

void Browser::describeTime(const Spot& spot, BrowseItem& item) {
  describeNode(spot, item);
  passTimes(false);
  item.kind = "timing";
  // In a list of passes, one that has no label of its own is better known by its pipeline.
  if (const Pipeline* sole = solePipelineOf(session_, spot.node); sole && !hasOwnLabel(tree_, spot.node))
    item.label = sole->node.label == sole->node.path ? text("{} ({})", item.label, sole->node.path) : sole->node.label;
  if (const auto time = timeTexts_.find(tree_.path(spot.node)); time != timeTexts_.end()) item.summary = time->second;
  item.actions = {Info, Profile};
  if (!tree_[spot.node].isLeaf()) item.actions = {Go, Info, Profile};
}

void Browser::describeBound(const Spot& spot, BrowseItem& item) {
  const Bound* bound = boundOf(spot);
  if (!bound) fail(ErrorCode::InvalidParams, "there is no {}", item.path);
  std::vector<std::string> names;
  for (const Bound& each : bound->children)
    if (names.size() <= kMostInStage) names.push_back(names.size() < kMostInStage ? each.name : "...");
  item.summary = joined(names);
  if (!bound->item) {
    item.label = bound->title;
    item.actions = {Go, Info};
    return;
  }
  const protocol::BoundItem& own = *bound->item;
  item.label = own.resource.value_or(bound->name == own.name ? "" : own.name);
  item.stage = own.stage;
  item.resource = own.resourceId;
  if (own.kind == BoundKind::Shader) {
    // A module may have several entry points, and a pipeline may have had no module.
    const std::optional<protocol::BoundItem>& first = boundAt(spot.node).front().item;
    if (first && first->kind == BoundKind::Pipeline && first->resourceId && own.shader)
      item.resource = text("{}/shader{}", *first->resourceId, *own.shader);
    item.kind = "stage";
    item.actions = {Go, Info, Source, Debug, Fetch};
    if (names.empty()) item.actions.erase(item.actions.begin());
    return;
  }

  if (!own.slot.empty()) item.binding = own.slot;
  item.summary = summaryOf(own, bound->set);
  if (own.resourceId)
    item.part = inspect(own.kind == BoundKind::Attachment ? own.slot : own.view.value_or(*own.resourceId), item.node);
  if (own.resourceId && !item.part) item.part = inspect(*own.resourceId);
  item.kind = item.part ? nameOf(item.part->kind) : "value";
  item.actions = item.part ? actionsOf(item.part->kind) : std::vector{Info};
  if (item.kind == "image") item.summary = joined({item.summary, item.part->detail});
  if (item.kind != "buffer") return;
  item.part->offset = own.offset;
  if (own.kind != BoundKind::Constant) item.part->size = own.size;
  if (own.kind == BoundKind::Descriptor ? own.stage.has_value()
                                        : own.kind >= BoundKind::Vertex && own.kind <= BoundKind::Count)
    item.source = own.slot;
}

BrowseItem Browser::describe(const Spot& spot) {
  BrowseItem item{.path = pathOf(spot), .kind = "folder", .actions = {Go, Info}};
  item.name = spot.section == Section::Root ? "/" : lastStepOf(item.path);
  if (spot.node != kRoot) {
    item.node = tree_.path(spot.node);
    if (std::string labels = within(spot.node); !labels.empty()) item.within = std::move(labels);
    if (!spot.below.empty()) {
      describeBound(spot, item);
    } else if (spot.section == Section::Performance) {
      describeTime(spot, item);
    } else {
      describeNode(spot, item);
    }
    return item;
  }

  switch (spot.section) {
    case Section::Root:
      item.label = lastStepOf(session_.path());
      item.actions = {Go, Info, Deps, Profile};
      break;
    case Section::Commands:
      item.summary = workIn(kRoot);
      item.actions = {Go, Info, Deps, Profile};
      break;
    case Section::ApiCalls: item.summary = "every Vulkan call, with its arguments"; break;
    case Section::Performance:
      item.summary = "passes by their time, measured on demand";
      if (const auto& profile = passTimes(false).profile; profile && profile->gpuTimeNs)
        item.summary = text("{} in {}", humanTime(static_cast<double>(*profile->gpuTimeNs)),
                            counted(profile->passes, "pass", "passes"));
      item.actions = {Go, Info, Profile};
      break;
    case Section::Insights:
      item.summary = "mistakes and waste that the rules find";
      item.actions = {Go, Info, Prove};
      if (spot.below.empty()) break;
      {
        const protocol::Insight& insight = insightOf(spot);
        item.kind = "insight";
        item.label = nameOf(insight.severity);
        item.summary = insight.message;
        item.insight = insight.id;
        item.node = insight.node;
        item.resource = insight.resourceId;
        if (!insight.provable) item.actions.pop_back();
      }
      break;
    case Section::Resources:
      if (spot.below.size() < 2) {
        item.summary = spot.below.empty()
                           ? "images, buffers, pipelines, shaders and more"
                           : counted(resourceChildren(spot).size(), spot.below[0].substr(0, spot.below[0].size() - 1));
        break;
      }
      item.part = context_.call<protocol::DescribeResource>({.resource = spot.below[1]});
      item.kind = nameOf(item.part->kind);
      item.label = item.part->name == item.part->id ? "" : item.part->name;
      item.summary = item.part->detail;
      item.resource = item.part->id;
      item.actions = actionsOf(item.part->kind);
      item.actions.insert(item.actions.begin(), Go);
  }
  return item;
}

BrowseItem Browser::describe(const Child& child) {
  BrowseItem item = describe(child.spot);
  item.name = child.name;
  if (!child.label.empty()) item.label = child.label;
  if (!child.summary.empty()) item.summary = child.summary;
  return item;
}

std::vector<Child> Browser::commandChildren(const Spot& spot) {
  std::vector<Child> all;
  const model::Node& node = tree_[spot.node];
  if (node.pass == model::PassKind::Render || (node.isLeaf() && node.kind != NodeKind::Call) || !spot.below.empty()) {
    const Bound* group = boundOf(spot);
    for (const Bound& each : group ? group->children : boundAt(spot.node)) {
      all.push_back({each.name, spot});
      all.back().spot.below.push_back(each.name);
    }
  }
  if (!spot.below.empty()) return all;

  const auto commandsIn = [&](NodeIndex scope) {
    std::vector<NodeIndex> inside = tree_.children(scope);
    std::erase_if(inside, [&](NodeIndex each) { return !isCommand(each); });
    return inside;
  };
  const size_t prefix = spot.node == kRoot ? 0 : tree_.path(spot.node).size() + 1;
  for (NodeIndex child : commandsIn(spot.node)) {
    std::vector<std::string> labels;
    while (!tree_[child].isLeaf()) {
      const std::vector<NodeIndex> inside = commandsIn(child);
      const bool passesOn = tree_[child].kind != NodeKind::Pass && inside.size() == 1 && !tree_[inside[0]].isLeaf();
      const bool isTold =
          !passesOn || (tree_[child].kind != NodeKind::Submit && tree_[child].kind != NodeKind::CommandBuffer);
      if (const std::string label = tree_.label(child); isTold && (labels.empty() || labels.back() != label))
        labels.push_back(label);
      if (!passesOn) break;
      child = inside[0];
    }
    all.push_back({tree_.path(child).substr(prefix), {spot.section, child}, joined(labels, kArrow)});
  }
  return all;
}

std::vector<Child> Browser::resourceChildren(const Spot& spot) {
  std::vector<Child> all;
  if (spot.below.size() == 2) {
    for (const protocol::CommandUse& use : context_.call<protocol::ListUses>({.resource = spot.below[1]}).uses) {
      const bool isAccess = use.access != protocol::AccessMode::None;
      all.push_back({text("use{}", all.size() + 1), spotOfNode(use.node), "",
                     joined({text("{}{}", use.possible ? "may " : "", isAccess ? nameOf(use.access) : ""), use.use,
                             use.detail, use.pass ? text("in {}", *use.pass) : ""})});
    }
    if (all.empty()) notes.emplace_back("The captured work does not use it.");
    return all;
  }
  for (const protocol::Inspected& each : context_.call<protocol::ListInspected>({}).resources) {
    const std::string folder(kFolders.at(static_cast<size_t>(each.kind)));
    if (spot.below.empty() && (all.empty() || all.back().name != folder))
      all.push_back({folder, {spot.section, kRoot, {folder}}});
    if (spot.below == std::vector{folder}) all.push_back({each.id, {spot.section, kRoot, {folder, each.id}}});
  }
  return all;
}

std::vector<Child> Browser::timeChildren(const Spot& spot) {
  if (tree_[spot.node].isLeaf()) return {};
  const std::string scope = tree_.path(spot.node);
  const protocol::PassTimes& passes = passTimes(true);
  std::vector<protocol::TimeRow> rows = passes.rows;
  const bool isInPass = spot.node != kRoot && model::enclosing(tree_, spot.node, NodeKind::Pass) != kRoot;
  if (isInPass) {
    const protocol::CommandTimes commands = context_.call<protocol::ListCommandTimes>({.node = scope});
    rows = commands.rows;
    notes = commands.notes;
    for (const protocol::TimeRow& row : rows)
      timeTexts_[row.path] = joined({timeText(row), row.pipelineLabel.value_or("")});
  } else if (passes.profile) {
    notes = passes.profile->missing;
    notes.insert(notes.end(), passes.profile->notes.begin(), passes.profile->notes.end());
    if (passes.profile->software) notes.emplace_back("This is a software device: its times do not predict a GPU's.");
  }
  std::ranges::stable_sort(rows, std::greater(), &protocol::TimeRow::timeNs);
  std::vector<Child> all;
  for (const protocol::TimeRow& row : rows) {
    // A pass may go on in another command buffer.
    if (!isInside(row.path, scope) && tree_[spot.node].kind != NodeKind::Pass) continue;
    all.push_back({scope.empty() || !isInside(row.path, scope) ? row.path : row.path.substr(scope.size() + 1),
                   {spot.section, tree_.find(row.path)}});
  }
  return all;
}

std::vector<Child> Browser::insightChildren(const Spot& spot) {
  std::vector<Child> all;
  if (spot.below.empty()) {
    const protocol::InsightList list = context_.call<protocol::ListInsights>({.maxPlaces = 0});
    insights_ = list.insights;
    std::vector<protocol::Insight> sorted = list.insights;
    std::ranges::stable_sort(sorted, std::greater(), &protocol::Insight::severity);
    for (const protocol::Insight& each : sorted)
      all.push_back({nameOfInsight(each), {spot.section, kRoot, {nameOfInsight(each)}}});
    std::vector<std::string> waiting;
    notes.clear();
    for (const protocol::RuleNotRun& each : list.notRun)
      each.tried ? notes.push_back(text("{} did not run: {}", each.rule, each.reason)) : waiting.push_back(each.rule);
    if (!waiting.empty())
      notes.push_back(text("These rules need a device, and wait for `prove`: {}.", joined(waiting)));
    return all;
  }
  const auto list = context_.call<protocol::ListInsights>({.id = insightOf(spot).id, .maxPlaces = UINT32_MAX});
  for (const protocol::InsightPlace& place : list.insights.at(0).places) {
    std::optional<Spot> target = place.node ? spotOfNode(*place.node) : spotOfResource(place.resourceId.value_or(""));
    if (target)
      all.push_back({text("place{}", all.size() + 1), *target, "",
                     place.node ? joined({place.resource.value_or(""), *place.node}) : ""});
  }
  return all;
}

std::vector<Child> Browser::children(const Spot& spot) {
  std::vector<Child> all;
  switch (spot.section) {
    case Section::Commands: return commandChildren(spot);
    case Section::Resources: return resourceChildren(spot);
    case Section::Performance: return timeChildren(spot);
    case Section::Insights: return insightChildren(spot);
    case Section::ApiCalls:
      for (const NodeIndex child : tree_.children(spot.node))
        all.push_back({lastStepOf(tree_.path(child)), {spot.section, child}});
      break;
    case Section::Root:
      for (size_t i = 0; i < kSections.size(); ++i)
        all.push_back({std::string(kSections.at(i)), {static_cast<Section>(i)}});
  }
  return all;
}

}  // namespace vkscope::plugins::browse
