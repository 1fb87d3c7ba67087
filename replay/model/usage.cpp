#include "replay/model/usage.h"

#include <cstring>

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
  const auto turn = [&](Id id, bool defined, const VkImageSubresourceRange& range) {
    ResourceUsage& resource = usage.resources[id];
    if (defined) resource.lastChange = position;
    const bool repeats = !resource.turns.empty() && resource.turns.back().defined == defined &&
                         std::memcmp(&resource.turns.back().range, &range, sizeof range) == 0;
    if (!repeats) resource.turns.push_back({position, defined, range});
  };
  const auto note = [&](const state::Access& access) {
    const bool writes = access.kind == state::Access::Kind::Write;
    if (writes || access.kind == state::Access::Kind::Discard) turn(access.resource, writes, access.range);
    if (writes) usage.resources[access.resource].writtenByGpu = true;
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
    } else if (const auto* texels = step.record.get<api::TraceImageContents>()) {
      turn(subjectOf(step.record), true, state::rangeOf(texels->subresource));
    } else if (step.record.call == api::CallId::TraceBufferContents) {
      turn(subjectOf(step.record), true, state::kWholeImage);
    } else {
      sets.apply(model, step.record);
    }
    ++position.step;
  }
  return usage;
}

}  // namespace vkscope::model
