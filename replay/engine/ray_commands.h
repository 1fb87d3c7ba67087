// Records the commands whose arguments, or the memory behind them, hold the capture's device addresses and shader
// group handles. Instances and shader binding tables are read on the host, and the device gets a patched copy.
#pragma once

#include "replay/engine/live_objects.h"
#include "replay/state/ray_tracing.h"

namespace vkscope::engine {

class RayCommands {
 public:
  // For the step that begins at `node`. What the commands use lasts until `LiveObjects::dropTemporaries`.
  RayCommands(const model::Model& model, ReplayDevice& device, LiveObjects& objects, model::NodeIndex node,
              VkCommandBuffer commands)
      : model_(model), device_(device), objects_(objects), node_(node), commands_(commands) {}

  // These read buffers, so all earlier work must be complete.
  static bool handles(api::CallId call);
  // `pipeline` is the ray tracing pipeline that is bound.
  void record(const api::Record& command, api::Id pipeline);
  // Builds a structure as it was when the capture began.
  void restore(const api::Record& event);

 private:
  // Gives where this replay has the captured addresses, and their bytes.
  struct Source {
    std::function<uint64_t(state::Range)> address;
    std::function<Bytes(state::Range)> bytes;
  };

  void build(const std::vector<state::Build>& builds, const Source& source);
  uint64_t patchInstances(const state::BuildInput& input, const Source& source);
  void traceRays(api::Id pipeline, std::array<VkStridedDeviceAddressRegionKHR, 4> tables, VkExtent3D size);
  std::map<Bytes, Bytes> liveHandlesOf(api::Id pipeline);

  state::Addresses::Place placeOf(uint64_t address) const;
  Bytes read(state::Range addresses) const;
  uint64_t upload(ByteSpan bytes, VkBufferUsageFlags usage);

  const model::Model& model_;
  ReplayDevice& device_;
  LiveObjects& objects_;
  model::NodeIndex node_;
  VkCommandBuffer commands_;
};

}  // namespace vkscope::engine
