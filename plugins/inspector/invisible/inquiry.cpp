#include "plugins/inspector/invisible/inquiry.h"

#include "plugins/inspector/inspector.h"
#include "plugins/sdk/accesses.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins::inspector {
namespace {

// A draw that shows in no attachment may be there for these.
void linkStores(Inquiry& inquiry, const model::AccessTable& table) {
  const auto nodeOf = [](const model::PlacedAccess& each) { return each.position.node; };
  for (const auto& [id, usage] : table.resources()) {
    const auto own = std::ranges::equal_range(usage.accesses, inquiry.draw, {}, nodeOf);
    if (std::ranges::any_of(own, [](const auto& each) { return each.writes() && !each.how.unproven; }))
      inquiry.linkObject("May store to", id);
  }
}

protocol::DrawVisibility getVisibility(Context& context, const protocol::GetDrawVisibility::Params& params) {
  Session& session = context.session(params.trace);
  const model::NodeIndex draw = session.model().tree().find(params.node);
  const std::shared_ptr<engine::Worker> worker = session.worker();
  Inquiry inquiry(session.model(), draw, *worker, context.beginLongWork());
  protocol::DrawVisibility& answer = inquiry.answer;
  const model::AccessTable& table = possibleAccesses(session);
  const bool runs = checkCount(inquiry);
  answer.visible = runs && checkPipeline(inquiry) && checkAttachments(inquiry, table);
  if (runs && !answer.visible) linkStores(inquiry, table);
  answer.warnings = allWarnings(session.model(), answer.warnings);
  return answer;
}

}  // namespace

Inquiry::Inquiry(const model::Model& model, model::NodeIndex draw, engine::Worker& worker, const Monitor& monitor)
    : model(model), draw(draw), worker(worker), monitor(monitor) {
  const model::Tree& tree = model.tree();
  answer.node = tree.path(draw);
  if (tree[draw].kind != model::NodeKind::Draw)
    fail(ErrorCode::InvalidParams,
         "\"{}\" is a {}, not a draw: `navigator/find` with the kind \"draw\" lists the draws", answer.node,
         model::nameOf(tree[draw].kind));
  passNode = tree.renderPassAround(draw);
  if (passNode == model::kRoot) model.reader().damaged("a draw is outside every render pass");
  // Each part of a suspended pass has a beginning of its own.
  model::NodeIndex begin = draw;
  while (begin > passNode && !(tree[begin].isLeaf() && state::beginsRenderPass(tree[begin].call.call))) --begin;
  if (begin == passNode) model.reader().damaged("a render pass has no beginning");
  const api::Record& call = tree[begin].call;
  pass = state::describeRenderPass(model, call);
  if (tree.subpassAt(draw) >= pass.subpasses.size()) model.reader().damaged("a draw is past the last subpass");
  subpass = pass.subpasses[tree.subpassAt(draw)];
  const VkRenderPassBeginInfo* info = state::beginInfoOf(call);
  renderArea = info ? info->renderArea : call.as<api::CmdBeginRendering>().pRenderingInfo->renderArea;
  state = model::commandStateAt(model, draw);
}

bool Inquiry::addStage(const char* stage, const char* title, uint64_t count, const char* unit, bool off) {
  answer.stages.push_back({.stage = stage, .title = title, .count = count, .unit = unit});
  if (off) answer.stages.back().off = true;
  return count != 0;
}

void Inquiry::blame(Cause cause, std::string summary, std::string advice) {
  answer.cause = cause;
  answer.summary = std::move(summary);
  answer.advice = std::move(advice);
}

void Inquiry::addFact(std::string name, std::string value) {
  answer.facts.push_back({.name = std::move(name), .value = std::move(value)});
}

void Inquiry::addState(std::string name, std::string value, std::initializer_list<VkDynamicState> states) {
  std::optional<model::NodeIndex> setter;
  for (const VkDynamicState each : states)
    if (const auto found = state.dynamic.find(each); found != state.dynamic.end())
      setter = std::max(setter.value_or(model::kRoot), found->second);
  addFact(std::move(name), setter == model::kRoot ? "never set, though it is dynamic" : std::move(value));
  if (const model::NodeIndex node = setter.value_or(state.shadersNode); node != model::kRoot)
    answer.facts.back().node = model.tree().path(node);
}

void Inquiry::linkNode(std::string role, model::NodeIndex node) {
  answer.links.push_back({.role = std::move(role), .label = model.tree().label(node), .node = model.tree().path(node)});
}

protocol::VisibilityLink& Inquiry::linkObject(std::string role, api::Id id) {
  answer.links.push_back({.role = std::move(role), .label = model.nameOf(id), .id = model.idText(id)});
  return answer.links.back();
}

void Inquiry::linkAttachment(std::string role, state::Subpass::Slot slot) {
  if (!slot || !pass.attachments[*slot].image) return;
  protocol::VisibilityLink& link = linkObject(std::move(role), pass.attachments[*slot].image);
  if (slot == subpass.depth) link.aspect = "depth";
  if (slot == subpass.stencil) link.aspect = "stencil";
}

void Inquiry::linkGeometry() { answer.links.push_back({.role = "Positions", .label = "Geometry"}); }

void addInvisibleMethods(Methods& methods) { methods.add<protocol::GetDrawVisibility>(getVisibility); }

}  // namespace vkscope::plugins::inspector
