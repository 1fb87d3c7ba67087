// A render pass like the subpass of one draw, with a mask of our own in place of the program's colour attachments.
#pragma once

#include "replay/device/sample_pipeline.h"
#include "replay/engine/batch.h"
#include "replay/engine/draw_changes.h"

namespace vkscope::engine {

// It keeps the subpass's depth, stencil and input attachments, its views and its render area. It runs after the
// program's pass has ended, and leaves their contents and layouts as they are. The device must be idle when it is
// destroyed.
class MaskPass {
 public:
  static constexpr VkFormat kFormat = VK_FORMAT_R8G8_UNORM;

  // The mask is the colour attachment at `location`, and starts as zeros.
  MaskPass(const BatchContext& context, model::NodeIndex draw, VkSampleCountFlagBits samples, uint32_t location);

  const DrawState::Target& target() const { return target_; }
  const VkImageCreateInfo& mask() const { return info_; }

  void record(VkCommandBuffer commands, const std::function<void()>& inside) const;
  // Two bytes a sample, laid out as state::Subresources::sizeOf says.
  Bytes read(uint32_t layer) const;

 private:
  void prepareRendering(const VkRenderingInfo& program);
  void prepareRenderPass(const VkRenderPassBeginInfo& program, const VkFramebufferCreateInfo& framebuffer);
  template <class Call>
  void makeRenderPass(const Call* program, uint32_t subpass);
  void makeMask(VkExtent2D extent, uint32_t layers);

  const BatchContext& context_;
  device::OwnObjects objects_;
  api::RecordCopy begin_;  // The program's, with the driver's handles.
  DrawState::Target target_;
  VkImageCreateInfo info_{};
  VkImage image_ = VK_NULL_HANDLE;
  VkImageView view_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
  std::vector<VkRenderingAttachmentInfo> colors_;
};

}  // namespace vkscope::engine
