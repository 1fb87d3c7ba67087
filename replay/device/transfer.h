// Runs our own commands on a queue, and moves contents between the host and buffers or images.
#pragma once

#include "replay/device/own_buffer.h"
#include "replay/state/images.h"
#include "replay/state/ranges.h"

namespace vkscope::device {

struct Image {
  VkImage handle;
  const VkImageCreateInfo& info;
  const state::Layouts& layouts;
  // The family of another process or API that has the image, from which a read or a write borrows it.
  uint32_t owner = VK_QUEUE_FAMILY_IGNORED;
};

// A copy leaves the eight bits beside a 24-bit depth undefined.
void clearUnusedBits(const api::Format& format, Bytes& texels);

// Orders everything before it with everything after it, the host's reads included.
void fullBarrier(const Functions& vk, VkCommandBuffer commands);

// Each operation comes after all earlier work on the queue, and is complete when it returns. Images end in the layouts
// that they began in. The caller synchronises access to the queue.
class Transfer {
 public:
  struct Target {
    const Functions& vk;
    VkDevice device;
    const VkPhysicalDeviceMemoryProperties& memory;
    VkQueue queue;
    uint32_t family;
    uint64_t timeoutNs = UINT64_MAX;
    // A layer must introduce the command buffers that it makes to the loader.
    VkResult (*adopt)(VkDevice, void*) = nullptr;
    // Multisampled images need these, to ask what the device can do.
    const Functions* instance = nullptr;
    VkPhysicalDevice physical = VK_NULL_HANDLE;
  };

  // What goes around each command buffer from now on.
  struct Envelope {
    const void* submitChain = nullptr;  // For the pNext of its VkSubmitInfo.
    // These record its very first and its very last commands.
    std::function<void(VkCommandBuffer)> first;
    std::function<void(VkCommandBuffer)> last;
  };

  explicit Transfer(const Target& target) : target_(target) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  void run(const std::function<void(VkCommandBuffer)>& record);
  // From inside `record`: completes what it has recorded so far. The command buffer then starts again, with no state.
  void flush();
  void setEnvelope(Envelope envelope) { envelope_ = std::move(envelope); }

  // Why this queue cannot read such an image, to follow "because"; empty when it can.
  std::string obstacleToReading(const VkImageCreateInfo& image) const;

  Bytes read(VkBuffer buffer, state::Range range);
  Bytes read(const Image& image, const VkImageSubresource& subresource);
  // The bytes are those of the ranges, one after another.
  void write(VkBuffer buffer, std::span<const state::Range> ranges, ByteSpan bytes);
  void write(const Image& image, const VkImageSubresource& subresource, ByteSpan bytes);
  // Records the changes from the image's layouts to these. Where one is undefined, any will do.
  void changeLayouts(VkCommandBuffer commands, const Image& image, const state::Layouts& to) const;

 private:
  friend class SampleCarrier;

  std::span<uint8_t> staging(uint64_t size);
  void begin();
  void finish();
  void copyTexels(const Image& image, const VkImageSubresource& subresource, bool toImage);
  // Runs a copy from or to the subresource, which is given the layout and the aspects that are ready for it.
  void runCopy(const Image& image, const VkImageSubresource& subresource, bool toImage,
               const std::function<void(VkCommandBuffer, VkImageLayout, VkImageAspectFlags)>& copy);
  void transition(VkCommandBuffer commands, VkImage image, const VkImageSubresourceRange& range, VkImageLayout from,
                  VkImageLayout to, uint32_t fromFamily = VK_QUEUE_FAMILY_IGNORED,
                  uint32_t toFamily = VK_QUEUE_FAMILY_IGNORED) const;

  Target target_;
  Envelope envelope_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  bool pending_ = false;  // A wait timed out, so the driver may still use all of these.
  std::unique_ptr<OwnBuffer> staging_;
};

}  // namespace vkscope::device
