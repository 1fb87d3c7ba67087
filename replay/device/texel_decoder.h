// Has the device turn blocks of any format that it can sample into numbers. It needs only Vulkan 1.0.
#pragma once

#include "replay/device/sample_pipeline.h"
#include "replay/device/transfer.h"

namespace vkscope::device {

// The blocks pass through a small image of our own, so the program's needs no usage but transfer. It keeps its
// pipelines and that image from call to call.
class TexelDecoder {
 public:
  // A shader's loops must stay short: lavapipe, for one, cuts them off.
  static constexpr uint32_t kLargestStep = 128;

  // Four words for each square of the area, row by row. They last until the next call.
  struct Decoded {
    enum class As : uint8_t { Float, Unsigned, Signed };
    As as;
    std::span<const uint32_t> words;
  };

  TexelDecoder(const OwnBuffer::On& on, const Functions& instance, VkPhysicalDevice physical, Transfer& transfer);

  // Formats are those of one aspect, as api::formatOfAspect gives them.
  bool canDecode(const api::Format& format) const;
  // Where the tightly packed blocks go, by the host or by a copy. Asking for more room loses what is there.
  const OwnBuffer& input(uint64_t bytes);
  // The input is `extent` texels, in whole blocks. With a step above 1, each square of that side gives its mean as a
  // float, or the NaN or else the infinity that is in it. SRGB stays encoded.
  Decoded decode(const api::Format& format, VkExtent2D extent, VkRect2D area, uint32_t step);

 private:
  void reserve(std::unique_ptr<OwnBuffer>& buffer, uint64_t bytes, VkBufferUsageFlags usage) const;
  void prepareImage(VkFormat format, VkExtent2D extent);
  VkPipeline pipelineFor(Decoded::As as);

  OwnBuffer::On on_;
  const Functions& instance_;
  VkPhysicalDevice physical_;
  Transfer& transfer_;
  OwnObjects objects_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  std::array<VkPipeline, 3> pipelines_{};
  std::unique_ptr<OwnBuffer> input_;
  std::unique_ptr<OwnBuffer> output_;
  std::unique_ptr<OwnObjects> imageObjects_;
  VkImageCreateInfo imageInfo_{};
  VkImage image_ = VK_NULL_HANDLE;
  VkImageView view_ = VK_NULL_HANDLE;
};

}  // namespace vkscope::device
