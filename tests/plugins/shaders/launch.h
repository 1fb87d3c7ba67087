// Traces a row of rays with one shader of each stage that is given.
#pragma once

#include "tests/scenes/rays.h"

namespace vkscope::scenes {

// The shaders find `hits` at binding 0 and `world` at binding 1. There must be a miss shader.
inline void launchRays(RayScene& scene, const std::map<VkShaderStageFlagBits, std::string>& sources, const Buffer& hits,
                       VkAccelerationStructureKHR world, uint32_t rays) {
  constexpr uint32_t kNone = VK_SHADER_UNUSED_KHR;
  constexpr VkStructureType kGroup = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR;
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  const auto add = [&](VkShaderStageFlagBits stage) {
    if (!sources.contains(stage)) return kNone;
    stages.push_back(shaderStage(scene, stage, sources.at(stage)));
    return countOf(stages) - 1;
  };
  const auto general = [&](VkShaderStageFlagBits stage) {
    return VkRayTracingShaderGroupCreateInfoKHR{
        kGroup, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, add(stage), kNone, kNone, kNone};
  };
  std::vector<VkRayTracingShaderGroupCreateInfoKHR> groups{
      general(VK_SHADER_STAGE_RAYGEN_BIT_KHR),
      general(VK_SHADER_STAGE_MISS_BIT_KHR),
      {kGroup, nullptr,
       sources.contains(VK_SHADER_STAGE_INTERSECTION_BIT_KHR)
           ? VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR
           : VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR,
       kNone, add(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR), add(VK_SHADER_STAGE_ANY_HIT_BIT_KHR),
       add(VK_SHADER_STAGE_INTERSECTION_BIT_KHR)}};
  if (sources.contains(VK_SHADER_STAGE_CALLABLE_BIT_KHR)) groups.push_back(general(VK_SHADER_STAGE_CALLABLE_BIT_KHR));
  const Pipeline pipeline = rayPipeline(scene, stages, groups);
  Words records(64);
  for (uint32_t group = 0; group < groups.size(); ++group)
    require(SCENE_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(scene.device(), pipeline.handle, group, 1, 32,
                                                                 &records[size_t{16} * group]),
            "handles");
  const VkDeviceAddress start = writeTable(scene, records).start;
  std::array<VkStridedDeviceAddressRegionKHR, 4> regions{};
  for (size_t group = 0; group < groups.size(); ++group) regions.at(group) = {start + (64 * group), 64, 64};
  pipeline.bind(scene.commandBuffer(), scene.setOf(hits, world));
  SCENE_FUNCTION(vkCmdTraceRaysKHR)(scene.commandBuffer(), regions.data(), &regions[1], &regions[2], &regions[3], rays,
                                    1, 1);
}

}  // namespace vkscope::scenes
