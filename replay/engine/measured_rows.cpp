#include "replay/engine/measured_rows.h"

#include "replay/engine/reach.h"
#include "replay/model/enclosing.h"
#include "replay/model/shader_stages.h"
#include "replay/state/bindings.h"
#include "replay/state/shader_binds.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using model::NodeKind;

// Follows which pipelines and shader objects are bound, and knows which of them follow device addresses.
class Translations {
 public:
  Translations(const model::Model& model, Replayer& replayer) : model_(model), replayer_(replayer) {}

  void follow(const api::Record& call) { state::followShaderBinds(call, bound_); }

  bool slow(const api::Record& action, api::Id device) {
    return runsShaders(action.call) && std::ranges::any_of(bound_[state::bindPointOf(action.call)].objects(),
                                                           [&](api::Id each) { return translates(each, device); });
  }

 private:
  bool translates(api::Id shaders, api::Id device) {
    const auto [entry, isNew] = known_.try_emplace(shaders, false);
    if (!isNew) return entry->second;
    AddressTable& table = replayer_.contextOf(device).objects.addressTable();
    return entry->second = std::ranges::any_of(model::stagesOf(model_, {shaders}), [&](const auto& stage) {
             auto module = spirv::Module::parse(stage.code);
             return module && spirv::translateAddresses(*module, [&] { return table.describe(*module); });
           });
  }

  const model::Model& model_;
  Replayer& replayer_;
  std::map<VkPipelineBindPoint, state::ShaderBinds> bound_;
  std::unordered_map<api::Id, bool> known_;
};

}  // namespace

std::vector<Measurement> listRows(const model::Model& model, const MeasureRequest& request) {
  const model::Tree& tree = model.tree();
  const std::vector<bool> chosen = nodesIn(tree, request.commandsOf);
  std::vector<Measurement> rows;
  for (NodeIndex pass = 0; pass < tree.size(); ++pass) {
    if (tree[pass].kind != NodeKind::Pass) continue;
    const api::Id queue = model::queueOf(tree, pass);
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
