// The method that lists what a command has bound: filtered, compared with the previous command, and paged.
#include <algorithm>

#include "plugins/inspector/bound/listing.h"
#include "plugins/inspector/inspector.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/recent.h"
#include "plugins/sdk/terms.h"
#include "replay/engine/task.h"
#include "replay/state/bindings.h"

namespace vkscope::plugins::inspector {
namespace {

using namespace bound;
using model::NodeIndex;
using model::NodeKind;

using RecentTouches = Recent<std::pair<std::string, NodeIndex>, engine::Touches, 32>;  // By device.

std::unique_ptr<Listing> listCommand(Session& session, NodeIndex at, std::shared_ptr<const engine::Touches> touches) {
  auto listing = std::make_unique<Listing>(Listing{commandAt(session, at), session.model(), at, std::move(touches)});
  addStages(*listing);
  addAddresses(*listing);
  addInputs(*listing);
  addOperands(*listing);
  addAttachments(*listing);
  if (listing->touches) return listing;
  addDynamicState(*listing);
  addUnusedDescriptors(*listing);
  return listing;
}

// Only a shader gives names and types to what a bind sets, so that is shown as the next command has it.
std::unique_ptr<Listing> listOther(Session& session, NodeIndex at) {
  const model::Tree& tree = session.model().tree();
  const std::string path = tree.path(at);
  for (const NodeIndex next : commandsAfterBind(tree, at)) {
    std::unique_ptr<Listing> listing = listCommand(session, next, nullptr);
    std::erase_if(listing->runs,
                  [&](const Run& run) { return run.elements.empty() || run.describe(run.elements[0]).setBy != path; });
    listing->notes.push_back(
        text("What this sets, as the next {} has it.", tree[next].kind == NodeKind::Draw ? "draw" : "dispatch"));
    if (!listing->runs.empty()) return listing;
  }
  auto listing = std::make_unique<Listing>(Listing{{}, session.model(), at});
  if (tree[at].isLeaf()) addOperands(*listing);
  addAttachments(*listing);
  return listing;
}

// kRoot when there is none.
NodeIndex previousOf(const model::Tree& tree, NodeIndex at) {
  if (!runsShaders(tree[at])) return model::kRoot;
  const VkPipelineBindPoint point = state::bindPointOf(tree[at].call.call);
  NodeIndex earlier = at - 1;
  while (earlier != model::kRoot &&
         !(runsShaders(tree[earlier]) && state::bindPointOf(tree[earlier].call.call) == point))
    --earlier;
  return earlier;
}

auto contentsOf(const Item& item) {
  return std::tie(item.type, item.resourceId, item.samplerId, item.offset, item.size, item.subresource, item.layout,
                  item.value, item.problem);
}

bool differ(const Item& one, const Item& other) {
  const auto format = [](const Item& item) { return item.image ? item.image->format : ""; };
  return contentsOf(one) != contentsOf(other) || format(one) != format(other) ||
         (one.kind == Kind::Shader && one.name != other.name);
}

bool matches(const Terms& terms, const std::string& group, const Item& item) {
  const std::string words =
      fold(text("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", group, item.slot, item.name, item.type, item.resource.value_or(""),
                item.resourceId.value_or(""), item.value.value_or(""), item.problem.value_or("")));
  return terms.matches(words);
}

protocol::BoundList listBindings(Context& context, const protocol::ListBindingsParams& params) {
  Session& session = context.session(params.trace);
  const model::Tree& tree = session.model().tree();
  const Place place = findPlace(session, params.at);
  if (place.pipeline)
    fail(ErrorCode::InvalidParams, "{} is no moment of the trace; choose a draw that uses the pipeline", params.at);
  if (place.node == model::kRoot) fail(ErrorCode::InvalidParams, "the node's path in \"at\" is empty");

  std::shared_ptr<const engine::Touches> touches;
  if (params.probe && runsShaders(tree[place.node])) {
    const Monitor& monitor = context.beginLongWork();
    touches = session.state<RecentTouches>().get({session.device(), place.node}, [&] {
      return engine::runTask(*session.worker(), engine::TouchTask{place.node}, monitor);
    });
  }
  const auto listing =
      runsShaders(tree[place.node]) ? listCommand(session, place.node, touches) : listOther(session, place.node);
  protocol::BoundList list{.notes = listing->notes};
  if (touches && !touches->doubt.empty())
    list.notes.push_back(touches->doubt + " What it may access is listed, and is not marked as observed.");

  const NodeIndex previous = previousOf(tree, place.node);
  std::unique_ptr<Listing> before;
  std::map<std::string, const Run*> earlier;
  if (previous != model::kRoot) {
    list.previous = tree.path(previous);
    before = listCommand(session, previous, nullptr);
    for (const Run& run : before->runs) earlier[run.key] = &run;
  }
  const auto describe = [&](const Run& run, uint32_t element) {
    Item item = run.describe(element);
    const auto other = earlier.find(run.key);
    item.changed =
        before && !run.key.empty() && (other == earlier.end() || differ(item, other->second->describe(element)));
    return item;
  };

  // A long array is a group of its own, which comes after the rest of its stage.
  std::vector<std::string> titles;
  for (const Run& run : listing->runs)
    if (std::ranges::find(titles, run.group) == titles.end()) titles.push_back(run.group);
  const Terms terms(params.filter.value_or(""), protocol::FilterMatch::All);
  for (const std::string& title : titles) {
    const uint64_t first = list.total;
    for (const Run& run : listing->runs) {
      if (run.group != title) continue;
      for (const uint32_t element : run.elements) {
        if (!terms.empty() && !matches(terms, title, run.describe(element))) continue;
        if (params.changed && !describe(run, element).changed) continue;
        if (onPage(params, list.total++)) list.items.push_back(describe(run, element));
      }
    }
    if (list.total > first) list.groups.push_back({title, list.total - first});
  }
  return list;
}

}  // namespace

void addBoundMethods(Methods& methods) { methods.add<protocol::ListBindings>(listBindings); }

}  // namespace vkscope::plugins::inspector
