#include "replay/device/own_buffer.h"

#include <bit>

#include "replay/base/error.h"

namespace vkscope::device {

std::optional<uint32_t> chooseMemoryType(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed,
                                         VkMemoryPropertyFlags required, VkMemoryPropertyFlags wanted) {
  constexpr VkMemoryPropertyFlags kOrdinary = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT |
                                              VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                              VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  std::optional<uint32_t> best;
  int bestScore = -1;
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    const VkMemoryPropertyFlags flags = memory.memoryTypes[type].propertyFlags;
    if (!(allowed >> type & 1) || (flags & required) != required || (flags & ~kOrdinary)) continue;
    const int score = std::popcount(flags & wanted);
    if (score > bestScore) best = type;
    bestScore = std::max(score, bestScore);
  }
  return best;
}

OwnBuffer::OwnBuffer(const On& on, uint64_t size, VkBufferUsageFlags usage, Place place,
                     std::span<const uint32_t> families)
    : on_(on) {
  VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = std::max<uint64_t>(size, 1), .usage = usage};
  if (families.size() > 1) {
    info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    info.queueFamilyIndexCount = families.size();
    info.pQueueFamilyIndices = families.data();
  }
  require(on.vk.call<api::CreateBuffer>(on.device, &info, nullptr, &buffer_), "creating a buffer");
  try {
    allocate(size, usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, place);
  } catch (...) {
    release();
    throw;
  }
}

void OwnBuffer::allocate(uint64_t size, bool addressed, Place place) {
  const Functions& vk = on_.vk;
  VkMemoryRequirements needs{};
  vk.call<api::GetBufferMemoryRequirements>(on_.device, buffer_, &needs);
  const auto type = place == Place::Host
                        ? chooseMemoryType(on_.memory, needs.memoryTypeBits,
                                           VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                           VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
                        : chooseMemoryType(on_.memory, needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  if (!type) fail(ErrorCode::Device, "the device has no memory for a buffer of vkscope's own");
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, addressed ? &flags : nullptr,
                                        needs.size, *type};
  require(vk.call<api::AllocateMemory>(on_.device, &allocation, nullptr, &memory_),
          text("allocating {} bytes for vkscope's own use", needs.size));
  require(vk.call<api::BindBufferMemory>(on_.device, buffer_, memory_, 0U), "binding memory");
  if (place != Place::Host) return;
  void* pointer = nullptr;
  require(vk.call<api::MapMemory>(on_.device, memory_, 0U, VK_WHOLE_SIZE, 0U, &pointer), "mapping memory");
  mapped_ = {static_cast<uint8_t*>(pointer), size};
}

void OwnBuffer::release() {
  on_.vk.call<api::DestroyBuffer>(on_.device, std::exchange(buffer_, nullptr), nullptr);
  on_.vk.call<api::FreeMemory>(on_.device, std::exchange(memory_, nullptr), nullptr);
}

uint64_t OwnBuffer::addressOf(const On& on, VkBuffer buffer) {
  if (!on.vk.has(api::CallId::GetBufferDeviceAddress))
    fail(ErrorCode::Device, "the device has no buffer device addresses");
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  return on.vk.call<api::GetBufferDeviceAddress>(on.device, &info);
}

}  // namespace vkscope::device
