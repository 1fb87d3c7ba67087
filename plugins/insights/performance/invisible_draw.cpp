#include <algorithm>

#include "plugins/insights/performance/counted.h"
#include "plugins/sdk/pipelines.h"
#include "replay/api/structures.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::plugins::insights {
namespace {

bool actsOnFailure(VkStencilOp stencilFails, VkStencilOp depthFails) {
  return stencilFails != VK_STENCIL_OP_KEEP || depthFails != VK_STENCIL_OP_KEEP;
}

bool stencilActsOnFailure(const Model& model, Id pipeline, std::map<Id, bool>& known) {
  if (const auto found = known.find(pipeline); found != known.end()) return found->second;
  const auto acts = [](const VkGraphicsPipelineCreateInfo* part) {
    const VkPipelineDepthStencilStateCreateInfo* tests = part->pDepthStencilState;
    return tests && (actsOnFailure(tests->front.failOp, tests->front.depthFailOp) ||
                     actsOnFailure(tests->back.failOp, tests->back.depthFailOp));
  };
  return known[pipeline] = std::ranges::any_of(state::graphicsPartsOf(model, {pipeline}), acts);
}

int scopesOpenedBy(api::CallId call) {
  switch (call) {
    case api::CallId::CmdBeginQuery:
    case api::CallId::CmdBeginQueryIndexedEXT:
    case api::CallId::CmdBeginConditionalRenderingEXT: return 1;
    case api::CallId::CmdEndQuery:
    case api::CallId::CmdEndQueryIndexedEXT:
    case api::CallId::CmdEndConditionalRenderingEXT: return -1;
    default: return 0;
  }
}

// The draws that do nothing if no sample passes. Others store from a shader, feed back vertices, change stencil where a
// test fails, are counted by a query, or are ones that the program already lets the GPU leave out.
std::set<NodeIndex> drawsWithNoSideEffect(const Analysis& analysis, const Pipelines& pipelines) {
  const Model& model = analysis.model();
  const model::Tree& tree = model.tree();
  std::set<NodeIndex> draws;
  std::map<Id, bool> known;
  int scopes = 0;                // Open queries and conditions.
  VkStencilFaceFlags faces = 0;  // Those whose dynamic stencil ops act on failure.
  for (NodeIndex index = kRoot; index < tree.size(); ++index) {
    const api::Record& call = tree[index].call;
    scopes += scopesOpenedBy(call.call);
    if (const auto* set = call.get<api::CmdSetStencilOp>())
      faces = actsOnFailure(set->failOp, set->depthFailOp) ? faces | set->faceMask : faces & ~set->faceMask;
    const Pipeline* pipeline = tree[index].kind == model::NodeKind::Draw ? pipelines.usedBy(index) : nullptr;
    if (pipeline && !scopes && !faces && !stencilActsOnFailure(model, pipeline->objects.front(), known))
      draws.insert(draws.end(), index);
  }
  for (const auto& [id, usage] : analysis.accesses().resources())
    for (const model::PlacedAccess& access : usage.accesses)
      if (access.writes() && model.steps()[access.position.step].isBatch()) draws.erase(access.position.node);
  return draws;
}

std::string causeOf(const Counted& counted, const protocol::CounterRow& row) {
  const std::optional<double> vertices = counted.valueOf(row, "vertices");
  if (!vertices || counted.valueOf(row, "meshInvocations") > 0) return "";
  if (*vertices == 0) return " It has no vertices.";
  return text(" What it makes of {} is out of view, culled, discarded or hidden.",
              vkscope::counted(static_cast<uint64_t>(*vertices), "vertex", "vertices"));
}

void checkInvisibleDraw(const Analysis& analysis, Device& device, Findings& findings) {
  const model::Tree& tree = analysis.model().tree();
  const auto& pipelines = analysis.session().state<Pipelines>();
  const std::set<NodeIndex> draws = drawsWithNoSideEffect(analysis, pipelines);
  if (draws.empty()) return;

  const Counted counted(device, protocol::CounterRows::Commands);
  std::map<std::string, const protocol::CounterRow*> unseen;
  for (const protocol::CounterRow& row : counted.rows())
    if (counted.valueOf(row, "samplesPassed") == 0) unseen[row.path] = &row;
  for (const NodeIndex draw : draws) {
    const auto found = unseen.find(tree.path(draw));
    if (found == unseen.end()) continue;
    const protocol::CounterRow& row = *found->second;
    // An indirect draw of nothing is one that the GPU has culled.
    const bool indirect = std::string_view(api::nameOf(tree[draw].call)).find("Indirect") != std::string_view::npos;
    if (indirect && counted.valueOf(row, "vertices").value_or(0) == 0) continue;
    findings.add({.node = draw,
                  .message = "This draw touches no sample, and has no other effect." + causeOf(counted, row),
                  .relatedResources = pipelines.usedBy(draw)->objects,
                  .fix = {engine::Skip{draw}}});
  }
}

}  // namespace

extern const Rule kInvisibleDraw{
    .id = "invisible-draw",
    .category = Category::Performance,
    .severity = Severity::Note,
    .problem =
        "No sample of a draw passes the depth and stencil tests. Draws that store from a shader, feed back "
        "vertices, change stencil on failure, or run inside a query or a condition are not judged.",
    .advice = "Cull the draw before recording it. Another view of the scene may still need it.",
    .proof = "The draw is left out.",
    .checkOnDevice = checkInvisibleDraw,
};

}  // namespace vkscope::plugins::insights
