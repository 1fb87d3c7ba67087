// Reads rectangles of an image on the device as numbers, at a cost that depends on the rectangle alone.
#pragma once

#include "replay/engine/task_runner.h"
#include "replay/engine/texel_tasks.h"
#include "replay/image/values.h"

namespace vkscope::engine {

// Puts the tightly packed blocks of a rectangle, which begins and ends with whole ones, at the start of the buffer.
using BlockSource = std::function<void(VkRect2D blocks, const device::OwnBuffer& to)>;

// Piece by piece: on the device if it can sample the format, else on the host. The step is as for image::reduce.
image::Values decodeArea(const BatchContext& context, const api::Format& format, const BlockSource& source,
                         VkRect2D area, uint32_t step);

// It is good until the next seek.
class SliceReader {
 public:
  SliceReader(const TaskContext& task, const Slice& slice);

  bool isUndefined() const { return undefined_; }
  const api::Format& format() const { return format_; }
  VkExtent2D extent() const { return extent_; }

  image::Values values(VkRect2D area, uint32_t step = 1) const;
  // The block that holds the texel, for each sample.
  Bytes blocksAt(VkOffset2D texel) const;

 private:
  void copyBlocks(VkRect2D blocks, const device::OwnBuffer& to) const;
  void copyAspect(VkImageAspectFlags aspect, VkRect2D blocks, const device::OwnBuffer& to) const;
  Bytes readAsRgb(VkRect2D area, const image::Ycbcr& conversion) const;
  Bytes readSamples(VkRect2D area) const;
  void runCopy(VkImageAspectFlags aspect, const std::function<void(VkCommandBuffer, VkImageLayout)>& copy) const;
  VkImageLayout layoutOf(VkImageAspectFlags aspect) const;

  Slice slice_;
  bool undefined_ = false;
  const model::Resource& image_;
  BatchContext context_;
  state::Subresources parts_;
  const api::Format& format_;
  VkExtent2D extent_;
  VkImage handle_;
  state::Layouts layouts_;
};

}  // namespace vkscope::engine
