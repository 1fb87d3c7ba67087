// Takes single texels out of the trace's images between commands, for the host to read once they have run.
#pragma once

#include <list>

#include "replay/device/sample_pipeline.h"
#include "replay/engine/batch.h"
#include "replay/engine/pixel_history.h"

namespace vkscope::engine {

// Both recordings go outside a render pass. The layouts are those that the image is in, and they stay.
class TexelLog {
 public:
  explicit TexelLog(const BatchContext& context) : context_(context) {}

  // `into` gets the texel at `deliver`, unless the image is in no layout.
  void take(VkCommandBuffer commands, const PixelPlace& place, const state::Layouts& layouts, Bytes& into);
  // Not for a multisampled image.
  void put(VkCommandBuffer commands, const PixelPlace& place, const state::Layouts& layouts, ByteSpan texel);
  // Once the commands are complete.
  void deliver();

 private:
  struct Taken {
    PixelPlace place;
    uint32_t slot = 0;
    Bytes* into = nullptr;
  };
  // Samples cannot be copied to a buffer, so they go to a row of an image that is like theirs.
  struct Row {
    VkImageCreateInfo info{};
    VkImage image = VK_NULL_HANDLE;
    std::vector<Taken> taken;
  };

  std::pair<VkBufferImageCopy, std::span<uint8_t>> nextSlot(const PixelPlace& place);
  Row& rowFor(VkCommandBuffer commands, const VkImageCreateInfo& like);
  void inGeneralLayout(VkCommandBuffer commands, const PixelPlace& place, const state::Layouts& layouts,
                       const std::function<void(VkImage)>& record) const;

  BatchContext context_;
  device::OwnObjects objects_{context_.device.vk, context_.device.handle};
  std::list<device::OwnBuffer> buffers_;
  uint32_t slotsUsed_ = 0;  // Of the last of those.
  std::vector<std::pair<Taken, ByteSpan>> plain_;
  std::list<Row> rows_;
};

}  // namespace vkscope::engine
