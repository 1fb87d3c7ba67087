// What a draw or a dispatch runs with, which both its list of bindings and the layouts of its buffers are made from.
#pragma once

#include "plugins/sdk/session.h"
#include "replay/model/command_state.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/reflection.h"

namespace vkscope::plugins::inspector::bound {

struct Stage {
  model::ShaderStage shader;
  std::optional<spirv::Interface> interface;
  std::vector<spirv::BindingUse> uses;
};

struct Command {
  model::CommandState state;
  std::shared_ptr<const state::DescriptorSets> sets;
  std::shared_ptr<const std::vector<Stage>> stages;

  // The vertex shader's word for an attribute: "uv", "model[2]" for a matrix's column, else "location3".
  std::string inputAt(uint32_t location) const;
};

inline bool runsShaders(const model::Node& node) {
  return node.kind == model::NodeKind::Draw || node.kind == model::NodeKind::Dispatch;
}

// Of a node that runs shaders. The session keeps the sets and stages of the last few.
Command commandAt(Session& session, model::NodeIndex node);

// Those that a bind may be meant for: the next of each bind point in its command buffer. None for other nodes.
std::vector<model::NodeIndex> commandsAfterBind(const model::Tree& tree, model::NodeIndex node);

}  // namespace vkscope::plugins::inspector::bound
