// One question about one draw: what is known of the draw, and the answer as it grows.
#pragma once

#include "protocol/parts/visibility.h"
#include "replay/engine/worker.h"
#include "replay/model/access_table.h"
#include "replay/model/command_state.h"
#include "replay/state/render_pass.h"

namespace vkscope::plugins::inspector {

using Cause = protocol::InvisibleCause;

struct Inquiry {
  // Fails with InvalidParams for a node that is no draw.
  Inquiry(const model::Model& model, model::NodeIndex draw, engine::Worker& worker, const Monitor& monitor);

  // False when it leaves nothing.
  bool addStage(const char* stage, const char* title, uint64_t count, const char* unit, bool off = false);
  void blame(Cause cause, std::string summary, std::string advice);
  void addFact(std::string name, std::string value);
  // With the command that gave it that value: the last for any of these dynamic states, else the pipeline's bind.
  void addState(std::string name, std::string value, std::initializer_list<VkDynamicState> states);
  void linkNode(std::string role, model::NodeIndex node);
  protocol::VisibilityLink& linkObject(std::string role, api::Id id);
  void linkAttachment(std::string role, state::Subpass::Slot slot);
  void linkGeometry();

  const model::Model& model;
  const model::NodeIndex draw;
  engine::Worker& worker;
  const Monitor& monitor;
  model::CommandState state;
  model::NodeIndex passNode = model::kRoot;
  state::RenderPass pass;
  state::Subpass subpass;
  VkRect2D renderArea{};
  protocol::DrawVisibility answer;
};

// Each of these goes through some stages, and is false once it has found the cause.
bool checkCount(Inquiry& inquiry);
bool checkPipeline(Inquiry& inquiry);
bool checkAttachments(Inquiry& inquiry, const model::AccessTable& table);

// For a draw that covers no sample: blames clipping, or the size of its primitives.
void explainNoSamples(Inquiry& inquiry);

}  // namespace vkscope::plugins::inspector
