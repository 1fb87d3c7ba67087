#include "replay/engine/planes.h"

namespace vkscope::engine {

Planes::Planes(const ReplayDevice& device, VkImage image, VkFormat format) : device_(device), image_(image) {
  for (VkImageAspectFlags aspects = api::aspectsOf(format); aspects; aspects &= aspects - 1) {
    const auto aspect = static_cast<VkImageAspectFlagBits>(aspects & -aspects);
    const VkImagePlaneMemoryRequirementsInfo plane{VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO, nullptr,
                                                   aspect};
    const VkImageMemoryRequirementsInfo2 question{VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2, &plane, image};
    VkMemoryRequirements2 answer{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    device.vk.call<api::GetImageMemoryRequirements2>(device.handle, &question, &answer);
    const VkMemoryRequirements& own = answer.memoryRequirements;
    planes_.push_back({VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO, nullptr, aspect});
    offsets_.push_back(alignUp(needs_.size, own.alignment));
    needs_ = {offsets_.back() + own.size, std::max(needs_.alignment, own.alignment),
              needs_.memoryTypeBits & own.memoryTypeBits};
  }
}

VkResult Planes::bind(VkDeviceMemory memory, uint64_t offset) const {
  std::vector<VkBindImageMemoryInfo> binds(planes_.size());
  for (size_t i = 0; i < binds.size(); ++i)
    binds[i] = {VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &planes_[i], image_, memory, offset + offsets_[i]};
  return device_.vk.call<api::BindImageMemory2>(device_.handle, static_cast<uint32_t>(binds.size()), binds.data());
}

}  // namespace vkscope::engine
