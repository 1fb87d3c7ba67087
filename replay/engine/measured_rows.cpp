#include "replay/engine/measured_rows.h"

#include "replay/engine/reach.h"
#include "replay/state/bindings.h"

namespace vkscope::engine {
namespace {

using model::kRoot;
using model::NodeIndex;
using model::NodeKind;

api::Id queueOf(const model::Tree& tree, NodeIndex node) {
  while (node != kRoot && tree[node].kind != NodeKind::Submit) node = tree[node].parent;
  return node == kRoot ? 0 : api::firstHandleOf(tree[node].call);
}

// Follows which pipelines and shader objects are bound, and knows which of them follow device addresses.
class Translations {
 public:
  Translations(const model::Model& model, Replayer& replayer) : model_(model), replayer_(replayer) {}

  void follow(const api::Record& call) {
    if (const auto* bind = call.get<api::CmdBindPipeline>())
      bound_[bind->pipelineBindPoint] = {{kWholePipeline, api::idOf(bind->pipeline)}};
#ifdef VK_EXT_shader_object
    if (const auto* bind = call.get<api::CmdBindShadersEXT>()) {
      for (uint32_t i = 0; i < bind->stageCount; ++i) {
        auto& stages = bound_[bind->pStages[i] == VK_SHADER_STAGE_COMPUTE_BIT ? VK_PIPELINE_BIND_POINT_COMPUTE
                                                                              : VK_PIPELINE_BIND_POINT_GRAPHICS];
        stages.erase(kWholePipeline);
        stages[bind->pStages[i]] = bind->pShaders ? api::idOf(bind->pShaders[i]) : 0;
      }
    }
#endif
  }

  bool slow(const api::Record& action, api::Id device) {
    return runsShaders(action.call) &&
           std::ranges::any_of(bound_[state::bindPointOf(action.call)],
                               [&](const auto& stage) { return translates(stage.second, device); });
  }

 private:
  static constexpr VkShaderStageFlags kWholePipeline = 0;

  bool translates(api::Id shaders, api::Id device) {
    const auto [entry, isNew] = known_.try_emplace(shaders, false);
    if (!isNew) return entry->second;
    AddressTable& table = replayer_.contextOf(device).objects.addressTable();
    return entry->second = std::ranges::any_of(codeOf(model_, shaders), [&](std::span<const uint32_t> code) {
             auto module = spirv::Module::parse(code);
             return module && spirv::translateAddresses(*module, [&] { return table.describe(*module); });
           });
  }

  const model::Model& model_;
  Replayer& replayer_;
  std::map<VkPipelineBindPoint, std::map<VkShaderStageFlags, api::Id>> bound_;
  std::unordered_map<api::Id, bool> known_;
};

}  // namespace

std::vector<Measurement> listRows(const model::Model& model, const MeasureRequest& request) {
  const model::Tree& tree = model.tree();
  const std::vector<bool> chosen = nodesIn(tree, request.commandsOf);
  std::vector<Measurement> rows;
  for (NodeIndex pass = 0; pass < tree.size(); ++pass) {
    if (tree[pass].kind != NodeKind::Pass) continue;
    const api::Id queue = queueOf(tree, pass);
    if (request.commandsOf.empty()) rows.push_back({pass, queue});
    for (NodeIndex index = pass; index < tree[pass].end; ++index)
      if (chosen[index] && tree[index].isLeaf() && tree[index].kind != NodeKind::Call) rows.push_back({index, queue});
  }
  return rows;
}

void markTranslated(const model::Model& model, Replayer& replayer, std::span<Measurement> rows) {
  const model::Tree& tree = model.tree();
  Translations translations(model, replayer);
  auto row = rows.begin();
  for (const model::Step& step : model.steps()) {
    if (!step.isBatch() || !replayer.contextOf(step.device).objects.addressTable().isInUse()) continue;
    for (NodeIndex index = step.node; index < step.end; ++index) {
      while (row != rows.end() && tree[row->node].end <= index) ++row;
      if (row == rows.end()) return;
      if (!tree[index].isLeaf()) continue;
      translations.follow(tree[index].call);
      if (row->node <= index && !row->translated) row->translated = translations.slow(tree[index].call, step.device);
    }
  }
}

}  // namespace vkscope::engine
