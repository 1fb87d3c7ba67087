// The pipeline that moves samples between a multisampled image of our own and a buffer. It needs only Vulkan 1.0.
#pragma once

#include "replay/device/functions.h"

namespace vkscope::device {

// How a texel's channels stand in the buffer's words.
enum class Packing : uint32_t { Floats, Unorm8, Unorm16, Integers };  // NOLINT(performance-enum-size): a shader's uint.

// One sample of each texel in some rows. The shaders' push constants.
struct SampleBand {
  uint32_t width;
  uint32_t top;
  uint32_t rows;
  uint32_t sample;
  uint32_t wordsEach;
  Packing packing;
  uint32_t stencilBit;
};

// Makes objects, and destroys them in the reverse order.
class OwnObjects {
 public:
  OwnObjects(const Functions& vk, VkDevice device) : vk(vk), device(device) {}
  OwnObjects(const OwnObjects&) = delete;
  OwnObjects& operator=(const OwnObjects&) = delete;
  ~OwnObjects() {
    for (; !destroyers_.empty(); destroyers_.pop_back()) destroyers_.back()();
  }

  // The arguments are those between the device and the allocator.
  template <class Handle, class Create, class Destroy, class... Arguments>
  Handle make(Arguments... arguments) {
    Handle handle = VK_NULL_HANDLE;
    require(vk.call<Create>(device, arguments..., nullptr, &handle), api::callOf(Create::kId).name);
    destroyers_.emplace_back([this, handle] { vk.call<Destroy>(device, handle, nullptr); });
    return handle;
  }
  // For when the device may still be using them.
  void leak() { destroyers_.clear(); }

  const Functions& vk;
  VkDevice device;

 private:
  std::vector<std::function<void()>> destroyers_;
};

// Reading is a dispatch. Writing is a draw for each sample, since a store to a multisampled image is optional.
class SamplePipeline {
 public:
  // The image has one layer and stays in the general layout. `objects` must outlive this.
  struct Subject {
    VkImage image;
    const VkImageCreateInfo& info;
    VkImageAspectFlags aspect;
    Packing packing;
    bool writes;
    VkBuffer buffer;
    uint64_t bufferBytes;
  };

  SamplePipeline(OwnObjects& objects, const Subject& subject);

  void record(VkCommandBuffer commands, SampleBand band) const;

 private:
  VkPipelineShaderStageCreateInfo stageOf(VkShaderStageFlagBits stage, std::span<const uint32_t> code);
  void makeSet(VkImageView view);
  void makeRenderPass(VkImageView view);
  void makeComputePipeline();
  void makeGraphicsPipeline();

  OwnObjects& objects_;
  Subject subject_;
  VkShaderStageFlags stage_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkRenderPass renderPass_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
};

}  // namespace vkscope::device
