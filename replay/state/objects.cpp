#include "replay/state/objects.h"

#include "replay/api/structures.h"

namespace vkscope::state {

Objects::SetLayout Objects::layoutOfSet(Id set) const {
  const auto* allocation = creationOf<api::AllocateDescriptorSets>(set);
  if (!allocation) return {};
  const uint32_t index = find(set)->index;
  const Id layout = api::idOf(allocation->pAllocateInfo->pSetLayouts[index]);
  const auto* counts = api::findChained<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      allocation->pAllocateInfo->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  return {infoOf<api::CreateDescriptorSetLayout>(layout), layout,
          counts && index < counts->descriptorSetCount ? counts->pDescriptorCounts[index] : 0};
}

const VkDescriptorSetLayoutCreateInfo* Objects::setLayout(VkPipelineLayout layout, uint32_t set) const {
  const auto* info = infoOf<api::CreatePipelineLayout>(layout);
  if (!info || set >= api::items(info->pSetLayouts, info->setLayoutCount).size()) return nullptr;
  return infoOf<api::CreateDescriptorSetLayout>(info->pSetLayouts[set]);
}

uint32_t Objects::familyOfQueue(Id queue) const {
  if (const auto* call = creationOf<api::GetDeviceQueue2>(queue)) return call->pQueueInfo->queueFamilyIndex;
  const auto* call = creationOf<api::GetDeviceQueue>(queue);
  return call ? call->queueFamilyIndex : 0;
}

}  // namespace vkscope::state
