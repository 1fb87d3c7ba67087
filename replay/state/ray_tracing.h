// What acceleration structure builds and ray dispatches read through device addresses.
#pragma once

#include "replay/state/access.h"
#include "replay/state/addresses.h"

namespace vkscope::state {

using BuildInfo = VkAccelerationStructureBuildGeometryInfoKHR;
using BuildRange = VkAccelerationStructureBuildRangeInfoKHR;

// The specification fixes it.
inline constexpr uint32_t kGroupHandleBytes = 32;

// One structure's share of a build.
struct Build {
  const BuildInfo& info;
  std::span<const BuildRange> ranges;  // One for each geometry.

  // Null when a damaged trace lacks it.
  const VkAccelerationStructureGeometryKHR* geometry(size_t index) const;
};

// Of vkCmdBuildAccelerationStructuresKHR, or of the event that restores a structure; none for any other record.
std::vector<Build> buildsOf(const api::Record& record);

struct BuildInput {
  const VkAccelerationStructureGeometryKHR& geometry;
  const BuildRange& range;
  const VkDeviceAddress& address;  // Where the geometry holds it.
  Range read;                      // The addresses that the build reads, which begin at or after that one.
};
std::vector<BuildInput> inputsOf(const Build& build);

// Acceleration structures are reported by their own ids. False for a command that is not about them or about rays.
bool accessesOfRayCommand(const Addresses& addresses, const api::Record& command, const AccessSink& sink);

}  // namespace vkscope::state
