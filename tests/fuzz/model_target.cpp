// The input is a loose trace. It is opened, and then given to every analysis that the model has.

#include <algorithm>

#include "replay/model/command_state.h"
#include "replay/model/data_flow.h"
#include "replay/model/memory_lifetimes.h"
#include "replay/model/overview.h"
#include "replay/model/setters.h"
#include "replay/model/stage_interface.h"
#include "replay/model/structure_history.h"
#include "replay/model/synchronisation.h"
#include "replay/state/attachment_format.h"
#include "tests/fuzz/loose_trace.h"
#include "tests/fuzz/targets.h"

namespace vkscope::fuzz {
namespace {

// Questions that cost a walk of their own are asked of only so many things.
constexpr size_t kMostAsked = 16;

template <class List>
auto firstFew(const List& list) {
  return std::span(list).first(std::min(list.size(), kMostAsked));
}

void browseTree(const model::Model& model) {
  const model::Tree& tree = model.tree();
  for (model::NodeIndex index = 1; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    expect(node.parent < index && index < node.end && node.end <= tree[node.parent].end, "a node is inside its parent");
    expect(tree.lastOf(index) < tree.size(), "a scope ends inside the tree");
    if (index % (tree.size() / kMostAsked + 1) == 0) {
      tree.label(index);
      tree.find(tree.path(index));
      model.stackOf(index);
    }
    if (!node.isLeaf() || !state::beginsRenderPass(node.call.call)) continue;
    model::slotsAt(model, index);
    const state::RenderPass pass = state::describeRenderPass(model, node.call);
    for (size_t i = 0; i < pass.attachments.size(); ++i)
      if (pass.attachments[i].image) state::attachmentFormat(model, node.call, pass, i);
  }
}

void inspectActions(const model::Model& model) {
  std::vector<model::NodeIndex> actions;
  for (model::NodeIndex index = 1; index < model.tree().size(); ++index)
    if (const model::Node& node = model.tree()[index]; node.isLeaf() && node.kind != model::NodeKind::Call)
      actions.push_back(index);
  model::StateCursor cursor(model);
  for (const model::NodeIndex action : firstFew(actions)) {
    const model::CommandState& state = cursor.at(action);
    state.pushConstantsOf(VK_SHADER_STAGE_ALL);
    for (const model::ShaderStage& stage : model::stagesOf(model, state.shaders)) model::specialisationOf(stage);
    const model::Step* batch = model::batchAround(model, action);
    expect(batch != nullptr, "every action is in a batch");
    model::settersBefore(model.tree(), *batch, action);
  }
  if (!actions.empty()) cursor.at(actions.back());
}

void followResources(const model::Model& model) {
  const model::AccessTable table(model);
  const model::MemoryAccount account(model);
  account.totals();
  account.peakAllocated();
  model::findLifetimes(model, account, table);

  const model::DataFlow flow(model, table);
  const model::StructureHistory structures(model);
  for (const auto& [id, usage] : table.resources())
    if (!usage.accesses.empty()) flow.fateOf(usage.accesses.front());
  for (const auto& [id, accesses] : table.objectAccesses()) structures.buildOf(id, model.tree().size() - 1);

  const model::Synchronisation found = model::findSynchronisation(model, table);
  for (const model::Hazard& hazard : firstFew(found.hazards)) model::explain(model, hazard);
  for (const model::Order& order : firstFew(found.orders)) model::explain(model, order);
}

}  // namespace

void buildModel(ByteSpan input) {
  const model::Model model(fileInMemory(traceFileOf(splitRecords(input))));
  for (const model::Resource& resource : firstFew(model.resources())) model.nameOf(resource.id);
  browseTree(model);
  inspectActions(model);
  followResources(model);
  model::findPreview(model);
}

}  // namespace vkscope::fuzz
