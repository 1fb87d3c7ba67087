#include "plugins/inspector/bound/command.h"

#include <set>

#include "plugins/sdk/recent.h"
#include "replay/model/enclosing.h"
#include "replay/state/bindings.h"

namespace vkscope::plugins::inspector::bound {
namespace {

struct Known {
  Recent<const model::Step*, state::DescriptorSets, 2> sets;
  Recent<std::vector<api::Id>, std::vector<Stage>, 32> stages;
};

}  // namespace

std::string Command::inputAt(uint32_t location) const {
  for (const Stage& stage : *stages) {
    if (stage.shader.stage != VK_SHADER_STAGE_VERTEX_BIT || !stage.interface) continue;
    const spirv::ValueTypes& types = stage.interface->types;
    for (const spirv::Interface::Varying& input : stage.interface->inputs) {
      if (!input.location || input.name.empty()) continue;
      uint32_t next = *input.location;
      for (const spirv::Field& field : spirv::fieldsOf(types, input.type, input.name, UINT64_MAX, 256)) {
        const spirv::ValueType& type = types[field.type];
        const uint32_t each = type.rows * spirv::sizeOf(type.scalar) > 16 ? 2 : 1;
        for (uint32_t column = 0; column < type.columns; ++column, next += each)
          if (next == location) return type.columns > 1 ? text("{}[{}]", field.path, column) : field.path;
      }
    }
  }
  return text("location{}", location);
}

Command commandAt(Session& session, model::NodeIndex node) {
  const model::Model& model = session.model();
  auto& known = session.state<Known>();
  Command command{model::commandStateAt(model, node)};
  command.sets = known.sets.get(model::batchAround(model, node), [&] { return model::descriptorSetsAt(model, node); });
  command.stages = known.stages.get(command.state.shaders, [&] {
    std::vector<Stage> stages;
    for (const model::ShaderStage& shader : model::stagesOf(model, command.state.shaders))
      stages.push_back(
          {shader, model::interfaceOf(shader), spirv::reflect(shader.code).value_or(spirv::Reflection{}).bindings});
    return stages;
  });
  return command;
}

std::vector<model::NodeIndex> commandsAfterBind(const model::Tree& tree, model::NodeIndex node) {
  const model::NodeIndex commands = model::enclosing(tree, node, model::NodeKind::CommandBuffer);
  std::vector<model::NodeIndex> found;
  if (tree[node].kind != model::NodeKind::Call || commands == model::kRoot) return found;
  std::set<VkPipelineBindPoint> points;
  for (const model::NodeIndex last = tree.lastOf(commands); ++node <= last;)
    if (runsShaders(tree[node]) && points.insert(state::bindPointOf(tree[node].call.call)).second)
      found.push_back(node);
  return found;
}

}  // namespace vkscope::plugins::inspector::bound
