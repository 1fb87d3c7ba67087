// Lets a resource be copied from and to, as the layer and the engine both need. Each edits a structure whose whole
// chain is the caller's own copy.
#pragma once

#include <vulkan/vulkan_core.h>

namespace vkscope::state {

inline constexpr VkImageUsageFlags kTransferUsage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

// A transient image may have no such usage. The layer leaves it as it is; a replay makes it an ordinary image.
// A replay also drops the usage for host image copy, since its contents arrive through the queue.
enum class Transient : bool { Keep, Drop };

void addTransferUsage(VkBufferCreateInfo& info);
void addTransferUsage(VkImageCreateInfo& info, Transient transient);
// A view's own usage, and what an imageless framebuffer expects of its images, must follow the image's.
void addTransferUsage(VkImageViewCreateInfo& info, Transient transient);
void addTransferUsage(VkFramebufferCreateInfo& info, Transient transient);

uint64_t usageOf(const VkBufferCreateInfo& info);

}  // namespace vkscope::state
