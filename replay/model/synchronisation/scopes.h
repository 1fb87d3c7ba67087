// The stages and accesses that a barrier's masks stand for.
#pragma once

#include <vulkan/vulkan_core.h>

#include <bit>
#include <compare>
#include <cstddef>

namespace vkscope::model::sync {

using Stages = VkPipelineStageFlags2;
using Accesses = VkAccessFlags2;

inline constexpr size_t kStageCount = 48;
// Every single stage on a queue. The top and the bottom of the pipe are among them, as links for chains.
inline constexpr Stages kEveryStage = ((Stages{1} << kStageCount) - 1) & ~VK_PIPELINE_STAGE_2_HOST_BIT;
inline constexpr Accesses kWrites =
    VK_ACCESS_2_SHADER_WRITE_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT |
    VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT | VK_ACCESS_2_HOST_WRITE_BIT |
    VK_ACCESS_2_MEMORY_WRITE_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT | VK_ACCESS_2_TRANSFORM_FEEDBACK_WRITE_BIT_EXT |
    VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_WRITE_BIT_EXT | VK_ACCESS_2_ACCELERATION_STRUCTURE_WRITE_BIT_KHR;

// One side of a dependency.
struct Scope {
  Stages given = 0;
  Stages execution = 0;  // With the logically earlier stages of a source, or the later ones of a destination.
  Stages accessing = 0;  // Without them.
  Accesses accesses = 0;

  bool includes(Stages stages, Accesses mask) const { return (accessing & stages) && (accesses & mask); }
  auto operator<=>(const Scope&) const = default;
};

Scope sourceScope(Stages stages, Accesses accesses = 0);
Scope destinationScope(Stages stages, Accesses accesses = 0);

// With the members of each group of stages in its place.
Stages singleStages(Stages stages);

template <class Visit>
void forEachStage(Stages stages, Visit visit) {
  for (stages &= kEveryStage; stages; stages &= stages - 1) visit(static_cast<size_t>(std::countr_zero(stages)));
}

}  // namespace vkscope::model::sync
