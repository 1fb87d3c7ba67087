// A buffer of vkscope's own, with memory of its own.
#pragma once

#include "replay/device/functions.h"

namespace vkscope::device {

// The best of the allowed memory types that have every required property: the one with most of those wanted.
std::optional<uint32_t> chooseMemoryType(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed,
                                         VkMemoryPropertyFlags required, VkMemoryPropertyFlags wanted);

// The device must outlive it, and must have finished with it before it is destroyed.
class OwnBuffer {
 public:
  struct On {
    const Functions& vk;
    VkDevice device;
    const VkPhysicalDeviceMemoryProperties& memory;
  };
  enum class Place : bool { Device, Host };

  // Several queue families share it without a change of owner.
  OwnBuffer(const On& on, uint64_t size, VkBufferUsageFlags usage, Place place,
            std::span<const uint32_t> families = {});
  OwnBuffer(const OwnBuffer&) = delete;
  OwnBuffer& operator=(const OwnBuffer&) = delete;
  ~OwnBuffer() { release(); }

  VkBuffer handle() const { return buffer_; }
  // On the host only. The memory is coherent.
  std::span<uint8_t> bytes() const { return mapped_; }
  // With the usage for it.
  uint64_t address() const { return addressOf(on_, buffer_); }

  static uint64_t addressOf(const On& on, VkBuffer buffer);

 private:
  void allocate(uint64_t size, bool addressed, Place place);
  void release();

  On on_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  std::span<uint8_t> mapped_;
};

}  // namespace vkscope::device
