#include "replay/engine/access_lanes.h"

#include "replay/engine/probe_log.h"
#include "replay/engine/shader_code.h"
#include "replay/model/shader_stages.h"
#include "replay/state/bindings.h"

namespace vkscope::engine {
namespace {

using spirv::SetAndBinding;

struct CodeSurvey {
  std::optional<spirv::Reflection> reflection;
  spirv::AccessSurvey survey;
  std::string missing;
};

class Surveyor {
 public:
  Surveyor(const model::Model& model, const ReplayDevice& device, bool singles)
      : model_(model), device_(device), singles_(singles) {}

  AccessLanes::Shaders survey(const std::vector<api::Id>& objects) {
    AccessLanes::Shaders all;
    std::set<SetAndBinding> unseen;
    for (const api::Id object : objects) {
      const auto doubt = [&](const std::string& why) {
        all.doubt = text("A shader of {} was not probed: {}.", model_.nameOf(object), why);
      };
      for (const model::ShaderStage& stage : model::stagesOf(model_, {object})) {
        const auto& [reflection, survey, missing] = of(stage.code);
        if (!reflection) {
          doubt("the trace does not have its SPIR-V");
          return {.doubt = all.doubt};
        }
        if (!survey.obstacle.empty()) doubt("it " + survey.obstacle);
        if (!missing.empty() && (survey.followsAddresses || !survey.arrays.empty()))
          doubt("the device lacks " + missing);
        for (const spirv::BindingUse& use : reflection->bindings) {
          const SetAndBinding place{use.set, use.binding};
          (missing.empty() && survey.arrays.contains(place) ? all.logged : unseen).insert(place);
        }
        all.logsAddresses |= survey.followsAddresses && missing.empty();
        all.knowsAddresses &= !survey.followsAddresses || missing.empty();
      }
    }
    std::ranges::set_difference(all.logged, unseen, std::inserter(all.known, all.known.end()));
    if (all.known != all.logged && all.doubt.empty())
      all.doubt = "One shader has a binding as an array, and another has it otherwise.";
    return all;
  }

 private:
  const CodeSurvey& of(std::span<const uint32_t> code) {
    const auto [place, isNew] = surveys_.try_emplace(code.data());
    if (const auto module = isNew ? spirv::Module::parse(code) : std::nullopt)
      place->second = {spirv::reflect(code), spirv::surveyAccesses(*module, singles_),
                       featureMissingToLog(device_, *module)};
    return place->second;
  }

  const model::Model& model_;
  const ReplayDevice& device_;
  bool singles_;
  std::unordered_map<const uint32_t*, CodeSurvey> surveys_;
};

using Lane = std::map<SetAndBinding, std::vector<uint64_t>>;

uint32_t join(std::vector<Lane>& lanes, const Lane& wanted, const std::function<void(SetAndBinding)>& share) {
  const auto fits = [&](const Lane& lane) {
    return std::ranges::all_of(wanted, [&](const auto& each) {
      const auto found = lane.find(each.first);
      return found == lane.end() || found->second == each.second;
    });
  };
  const size_t index = std::min<size_t>(std::ranges::find_if(lanes, fits) - lanes.begin(), AccessLanes::kMost - 1);
  if (index == lanes.size()) lanes.emplace_back();
  for (const auto& [place, identity] : wanted)
    if (lanes[index].try_emplace(place, identity).first->second != identity) share(place);
  return static_cast<uint32_t>(index);
}

}  // namespace

AccessLanes::AccessLanes(const model::Model& model, const ReplayDevice& device, std::optional<model::NodeIndex> only) {
  const model::Tree& tree = model.tree();
  Surveyor surveyor(model, device, only.has_value());
  state::DescriptorSets sets;
  state::ShaderUses uses;
  const state::Addresses none;
  for (const model::Step& step : model.steps()) {
    if (step.device != device.captured.id) continue;
    if (!step.isBatch()) {
      sets.apply(model, step.record);
      continue;
    }
    state::Bindings bindings(model, sets, uses, none);
    std::vector<Lane> lanes;
    model::NodeIndex lastPass = model::kRoot;
    for (model::NodeIndex index = step.node; index < step.end; ++index) {
      const model::Node& node = tree[index];
      if (node.kind == model::NodeKind::Call) bindings.apply(node.call);
      if (!node.isLeaf() || !runsShaders(node.call.call) || (only && index != only)) continue;

      const auto [place, isNew] = shaders.try_emplace(bindings.shadersOf(node.call.call));
      if (isNew) place->second = surveyor.survey(place->first);
      const Shaders& own = place->second;
      if (own.logged.empty() && !own.logsAddresses && own.doubt.empty()) continue;

      Lane wanted;
      for (const SetAndBinding& array : own.logged) {
        state::Bindings::Array bound = bindings.arrayAt(node.call.call, array.first, array.second);
        elements[array] = std::max(elements[array], bound.elements);
        wanted[array] = std::move(bound.identity);
      }
      const model::NodeIndex pass = tree.renderPassAround(index);
      if (std::exchange(lastPass, pass) != pass || pass == model::kRoot) lanes.clear();
      actions[index] = {&own, join(lanes, wanted, [&](SetAndBinding array) { shared.emplace(pass, array); })};
    }
  }
}

}  // namespace vkscope::engine
