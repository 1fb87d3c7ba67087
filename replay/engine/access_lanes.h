// Decides, before a run of the access probe, which actions it probes and where in its log each one writes.
#pragma once

#include "replay/engine/replay_device.h"
#include "replay/spirv/access_probe.h"

namespace vkscope::engine {

// The log cannot be read inside a render pass. So its slots come in several lanes, each with its own variant of the
// shaders, and two draws share a lane only if they have the same descriptors wherever both have an array.
struct AccessLanes {
  // Each costs a compilation of the pipelines that use it. Draws that fit none share the last, and are not exact.
  static constexpr uint32_t kMost = 8;

  // Of the shaders that an action runs.
  struct Shaders {
    std::set<spirv::SetAndBinding> logged;
    std::set<spirv::SetAndBinding> known;  // Those that no shader uses unseen.
    bool logsAddresses = false;
    bool knowsAddresses = true;
    std::string doubt;
  };
  struct Action {
    const Shaders* shaders = nullptr;
    uint32_t lane = 0;
  };

  // Of the work on that device. With `only`, of that action alone, and of all its descriptors.
  AccessLanes(const model::Model& model, const ReplayDevice& device, std::optional<model::NodeIndex> only);

  std::map<std::vector<api::Id>, Shaders> shaders;
  std::unordered_map<model::NodeIndex, Action> actions;                // Those with an array, an address or a doubt.
  std::set<std::pair<model::NodeIndex, spirv::SetAndBinding>> shared;  // By render pass: what is not exact in the last.
  std::map<spirv::SetAndBinding, uint32_t> elements;                   // The most that any action has there.
};

}  // namespace vkscope::engine
