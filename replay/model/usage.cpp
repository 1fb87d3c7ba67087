#include "replay/model/usage.h"

#include "replay/state/effects.h"

namespace vkscope::model {
namespace {

// Commands whose own arguments are device addresses.
bool takesAddresses(api::CallId call) {
  static const std::vector<bool> kTakes = [] {
    std::vector<bool> takes;
    for (const api::Call& each : api::kAllCalls) {
      const std::string_view name = each.name;
      takes.push_back(
          std::ranges::any_of(std::array{"AccelerationStructure", "TraceRays", "Micromap", "DescriptorBuffer", "Heap",
                                         "GeneratedCommands", "CopyMemory", "DecompressMemory"},
                              [&](const char* word) { return name.find(word) != std::string_view::npos; }));
    }
    return takes;
  }();
  return kTakes[static_cast<size_t>(call)];
}

}  // namespace

Usage findUsage(const Model& model) {
  Usage usage;
  Position position;
  const auto note = [&](const state::Access& access) {
    if (access.kind != state::Access::Kind::Write && access.kind != state::Access::Kind::Discard) return;
    ResourceUsage& resource = usage.resources[access.resource];
    resource.endsUndefined = access.kind == state::Access::Kind::Discard;
    if (resource.endsUndefined) return;
    resource.writtenByGpu = true;
    resource.lastChange = position;
  };

  state::DescriptorSets sets;
  state::ShaderUses shaders;
  for (const Step& step : model.steps()) {
    position.node = step.node;
    if (step.isBatch()) {
      state::Bindings bindings(model, sets, shaders);
      state::Effects effects(model, &bindings, note);
      for (; position.node < step.end; ++position.node) {
        const Node& node = model.tree()[position.node];
        if (!node.isLeaf()) continue;
        effects.apply(node.call);
        usage.needsDeviceAddresses |= takesAddresses(node.call.call);
      }
      usage.needsDeviceAddresses |= bindings.usedDeviceAddresses();
    } else if (const Id subject = subjectOf(step.record); subject && step.record.call != api::CallId::TraceCheck) {
      usage.resources[subject].lastChange = position;
    } else {
      sets.apply(model, step.record);
    }
    ++position.step;
  }
  return usage;
}

}  // namespace vkscope::model
