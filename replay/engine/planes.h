// Gives the planes of a disjoint image places one after another, so that it takes memory as any other image does.
#pragma once

#include "replay/engine/replay_device.h"

namespace vkscope::engine {

inline bool isDisjoint(const VkImageCreateInfo* image) {
  return image && (image->flags & VK_IMAGE_CREATE_DISJOINT_BIT) &&
         (api::aspectsOf(image->format) & VK_IMAGE_ASPECT_PLANE_0_BIT);
}

class Planes {
 public:
  Planes(const ReplayDevice& device, VkImage image, VkFormat format);

  // Of them all together.
  const VkMemoryRequirements& needs() const { return needs_; }
  VkResult bind(VkDeviceMemory memory, uint64_t offset) const;

 private:
  const ReplayDevice& device_;
  VkImage image_;
  VkMemoryRequirements needs_{0, 1, ~0U};
  std::vector<VkBindImagePlaneMemoryInfo> planes_;
  std::vector<uint64_t> offsets_;
};

}  // namespace vkscope::engine
