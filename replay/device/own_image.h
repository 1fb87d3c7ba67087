// An image of vkscope's own, with memory of its own.
#pragma once

#include "replay/device/sample_pipeline.h"

namespace vkscope::device {

// It lasts as long as `objects`.
VkImage makeOwnImage(OwnObjects& objects, const VkPhysicalDeviceMemoryProperties& memory,
                     const VkImageCreateInfo& info);

}  // namespace vkscope::device
