// Vulkan's values and ranges in the words that lists of bindings and uses share.
#pragma once

#include "replay/model/model.h"

namespace vkscope::plugins::inspector::bound {

// "storage buffer" of VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: with no prefix, and no vendor's suffix.
std::string plainName(std::string_view typeName, int64_t value, std::string_view prefix);

// "depth, mips 1-3, layer 2". It leaves out what the image has only one of.
std::string describeRange(const VkImageCreateInfo& image, const VkImageSubresourceRange& range);

// "0.2", or "0.2[7]" in an array.
std::string slotOf(uint32_t set, uint32_t binding, std::optional<uint32_t> element);

void append(std::string& list, std::string_view item, std::string_view separator = ", ");

}  // namespace vkscope::plugins::inspector::bound
