// The method that lists what a command has bound: filtered, compared with the previous command, and paged.
#include <algorithm>

#include "plugins/inspector/bound/listing.h"
#include "plugins/inspector/bound/recent.h"
#include "plugins/inspector/inspector.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/terms.h"
#include "replay/engine/task.h"
#include "replay/state/bindings.h"

namespace vkscope::plugins::inspector {
namespace {

using namespace bound;
using model::NodeIndex;
using model::NodeKind;

struct Known {
  Recent<const model::Step*, state::DescriptorSets, 2> sets;
  Recent<std::vector<api::Id>, std::vector<Stage>, 32> stages;
  Recent<std::pair<std::string, NodeIndex>, engine::Touches, 32> touches;  // By device.
};

bool runsShaders(const model::Node& node) { return node.kind == NodeKind::Draw || node.kind == NodeKind::Dispatch; }

std::unique_ptr<Listing> listAt(Session& session, NodeIndex at, std::shared_ptr<const engine::Touches> touches) {
  const model::Model& model = session.model();
  const model::Node& node = model.tree()[at];
  auto listing = std::make_unique<Listing>(Listing{.model = model, .node = at, .touches = std::move(touches)});
  if (!runsShaders(node)) {
    if (node.isLeaf()) addOperands(*listing);
    addAttachments(*listing);
    return listing;
  }
  auto& known = session.state<Known>();
  listing->state = model::commandStateAt(model, at);
  listing->sets = known.sets.get(model::batchAround(model, at), [&] { return model::descriptorSetsAt(model, at); });
  listing->stages = known.stages.get(listing->state.shaders, [&] {
    std::vector<Stage> stages;
    for (const model::ShaderStage& shader : model::stagesOf(model, listing->state.shaders))
      stages.push_back(
          {shader, model::interfaceOf(shader), spirv::reflect(shader.code).value_or(spirv::Reflection{}).bindings});
    return stages;
  });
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
  return terms.hasIncluded(words) && !terms.hasExcluded(words);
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
    touches = session.state<Known>().touches.get({session.device(), place.node}, [&] {
      return engine::runTask(*session.worker(), engine::TouchTask{place.node}, monitor);
    });
  }
  const auto listing = listAt(session, place.node, touches);
  protocol::BoundList list{.notes = listing->notes};
  if (touches && !touches->doubt.empty())
    list.notes.push_back(touches->doubt + " What it may access is listed, and is not marked as observed.");

  const NodeIndex previous = previousOf(tree, place.node);
  std::unique_ptr<Listing> before;
  std::map<std::string, const Run*> earlier;
  if (previous != model::kRoot) {
    list.previous = tree.path(previous);
    before = listAt(session, previous, nullptr);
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
