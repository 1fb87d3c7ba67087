#include "replay/device/own_image.h"

#include "replay/base/error.h"
#include "replay/device/own_buffer.h"

namespace vkscope::device {

VkImage makeOwnImage(OwnObjects& objects, const VkPhysicalDeviceMemoryProperties& memory,
                     const VkImageCreateInfo& info) {
  auto* const image = objects.make<VkImage, api::CreateImage, api::DestroyImage>(&info);
  VkMemoryRequirements needs{};
  objects.vk.call<api::GetImageMemoryRequirements>(objects.device, image, &needs);
  const auto type = chooseMemoryType(memory, needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  if (!type) fail(ErrorCode::Device, "the device has no memory for an image of vkscope's own");
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, *type};
  auto* const bound = objects.make<VkDeviceMemory, api::AllocateMemory, api::FreeMemory>(&allocation);
  require(objects.vk.call<api::BindImageMemory>(objects.device, image, bound, 0U), "binding memory");
  return image;
}

}  // namespace vkscope::device
