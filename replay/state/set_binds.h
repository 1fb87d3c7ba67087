// What the commands that bind and push descriptor sets mean, in each of their versions.
#pragma once

#include <algorithm>
#include <tuple>

#include "replay/api/structures.h"
#include "replay/state/descriptor_set.h"

namespace vkscope::state {

inline std::vector<VkPipelineBindPoint> bindPointsOf(VkShaderStageFlags stages) {
  constexpr VkShaderStageFlags kGraphics =
      VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
  std::vector<VkPipelineBindPoint> points;
  if (stages & kGraphics) points.push_back(VK_PIPELINE_BIND_POINT_GRAPHICS);
  if (stages & VK_SHADER_STAGE_COMPUTE_BIT) points.push_back(VK_PIPELINE_BIND_POINT_COMPUTE);
  if (stages & ~(kGraphics | VK_SHADER_STAGE_COMPUTE_BIT)) points.push_back(VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR);
  return points;
}

// Gives `visit` each set's number, its id and its own dynamic offsets.
template <class Arguments, class Visit>
void forEachBoundSet(const Objects& objects, const Arguments& arguments, Visit visit) {
  auto offsets = api::items(arguments.pDynamicOffsets, arguments.dynamicOffsetCount);
  uint32_t number = arguments.firstSet;
  for (VkDescriptorSet set : api::items(arguments.pDescriptorSets, arguments.descriptorSetCount)) {
    size_t dynamic = 0;
    if (const auto* layout = offsets.empty() ? nullptr : objects.layoutOfSet(api::idOf(set)).info)
      for (const VkDescriptorSetLayoutBinding& binding : api::items(layout->pBindings, layout->bindingCount))
        if (isDynamic(binding.descriptorType)) dynamic += binding.descriptorCount;
    const auto own = offsets.first(std::min(dynamic, offsets.size()));
    offsets = offsets.subspan(own.size());
    visit(number++, api::idOf(set), own);
  }
}

// Pushes add up only while this holds.
inline bool sameShape(const DescriptorSet& one, const DescriptorSet& other) {
  const auto shape = [](const DescriptorSet::Binding& each) { return std::tuple(each.number, each.type, each.count); };
  return std::ranges::equal(one.bindings(), other.bindings(), {}, shape, shape);
}

}  // namespace vkscope::state
