// What descriptors and their layouts need of a device.
#pragma once

#include "replay/engine/needs.h"

namespace vkscope::engine {

void addWriteNeeds(Needs& needs, const state::Objects& objects, const VkWriteDescriptorSet& write);
void addSetLayoutNeeds(Needs& needs, const VkDescriptorSetLayoutCreateInfo& layout);
// Of a pipeline layout or a shader object.
void addLayoutNeeds(Needs& needs, const state::Objects& objects, std::span<const VkDescriptorSetLayout> sets,
                    std::span<const VkPushConstantRange> constants);
void addOffsetNeeds(Needs& needs, const state::Objects& objects, std::span<const VkDescriptorSet> sets,
                    std::span<const uint32_t> dynamicOffsets);

}  // namespace vkscope::engine
