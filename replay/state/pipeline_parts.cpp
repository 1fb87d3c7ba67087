#include "replay/state/pipeline_parts.h"

#include <set>

#include "replay/api/structures.h"

namespace vkscope::state {

const VkGraphicsPipelineCreateInfo* graphicsInfoOf(const Object& object) {
  const auto* call = object.creation.get<api::CreateGraphicsPipelines>();
  return call ? &call->pCreateInfos[object.index] : nullptr;
}

std::span<const VkPipeline> librariesOf(const Object& object) {
  const VkPipelineLibraryCreateInfoKHR* linked = nullptr;
  if (const auto* rays = object.creation.get<api::CreateRayTracingPipelinesKHR>())
    linked = rays->pCreateInfos[object.index].pLibraryInfo;
  if (const VkGraphicsPipelineCreateInfo* info = graphicsInfoOf(object))
    linked = api::findChained<VkPipelineLibraryCreateInfoKHR>(info->pNext,
                                                              VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
  return linked ? api::items(linked->pLibraries, linked->libraryCount) : std::span<const VkPipeline>();
}

std::vector<const Object*> withLibraries(const Objects& objects, std::vector<Id> ids) {
  std::vector<const Object*> parts;
  std::set<Id> seen;
  for (size_t next = 0; next < ids.size();) {
    const Object* object = objects.find(ids[next++]);
    if (!object || !seen.insert(object->id).second) continue;
    parts.push_back(object);
    for (VkPipeline library : librariesOf(*object)) ids.push_back(api::idOf(library));
  }
  return parts;
}

std::vector<const VkGraphicsPipelineCreateInfo*> graphicsPartsOf(const Objects& objects, std::vector<Id> ids) {
  std::vector<const VkGraphicsPipelineCreateInfo*> infos;
  for (const Object* part : withLibraries(objects, std::move(ids)))
    if (const VkGraphicsPipelineCreateInfo* info = graphicsInfoOf(*part)) infos.push_back(info);
  return infos;
}

}  // namespace vkscope::state
