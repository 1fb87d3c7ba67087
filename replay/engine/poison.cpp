#include "replay/engine/poison.h"

#include <bit>
#include <limits>
#include <utility>

namespace vkscope::engine {
namespace {

using api::handleOf;
using api::Numeric;
using api::Record;

// Lanes of 16 bits see NaN in the last too.
constexpr std::array<uint32_t, 3> kWords{0, std::bit_cast<uint32_t>(1.0F), ~0U};

bool isDepthOrStencil(VkFormat format) {
  return (api::aspectsOf(format) & (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT)) != 0;
}

Numeric numericOf(VkFormat format) {
  const api::Format* known = api::findFormat(format);
  return known && !known->components.empty() ? known->components[0].numeric : Numeric::Other;
}

bool isFloat(VkFormat format) { return numericOf(format) == Numeric::Sfloat || numericOf(format) == Numeric::Ufloat; }

}  // namespace

bool canHoldNaN(const model::Resource& resource) {
  return resource.buffer || (isFloat(resource.image->format) && !isDepthOrStencil(resource.image->format));
}

bool canPoison(const model::Resource& resource) {
  if (resource.buffer) return true;
  const api::Format* format = api::findFormat(resource.image->format);
  // No format that needs a Y'CbCr conversion can be cleared. All but these have planes or wide blocks.
  return format && !format->compressed && format->planes.empty() && format->blockExtent.width == 1 &&
         format->format != VK_FORMAT_R10X6G10X6B10X6A10X6_UNORM_4PACK16 &&
         format->format != VK_FORMAT_R12X4G12X4B12X4A12X4_UNORM_4PACK16;
}

VkClearValue poisonValue(VkFormat format, Pattern pattern) {
  VkClearValue value{};
  if (pattern == Pattern::Low) return value;
  if (isDepthOrStencil(format)) {
    value.depthStencil =
        pattern == Pattern::High ? VkClearDepthStencilValue{1, 0xff} : VkClearDepthStencilValue{0.5F, 1};
  } else if (numericOf(format) == Numeric::Uint || numericOf(format) == Numeric::Sint) {
    // The narrowest channel has two bits, and what a value that does not fit gives is undefined.
    std::ranges::fill(value.color.uint32, 1);
  } else {
    const float odd = isFloat(format) ? std::numeric_limits<float>::quiet_NaN() : 0.5F;
    std::ranges::fill(value.color.float32, pattern == Pattern::High ? 1 : odd);
  }
  return value;
}

EditedTrace::Interjection poisonPart(EditedTrace& trace, const model::Resource& resource, const state::Access& part,
                                     Pattern pattern) {
  if (resource.buffer) {
    const state::Range bytes = state::intersection(part.bytes, {0, resource.buffer->size});
    const uint64_t start = alignUp(bytes.offset, sizeof(uint32_t));
    const uint64_t end = state::endOf(bytes) / sizeof(uint32_t) * sizeof(uint32_t);
    if (start >= end) return {};
    const api::CmdFillBuffer fill{VK_NULL_HANDLE, handleOf<VkBuffer>(resource.id), start, end - start,
                                  kWords[static_cast<size_t>(pattern)]};
    return {.commands = {trace.keep(Record::of(fill))}};
  }

  const state::Subresources parts(*resource.image);
  std::vector<VkImageSubresourceRange> ranges;
  for (const size_t index : parts.indicesOf(part.range)) ranges.push_back(state::rangeOf(parts.at(index)));
  if (ranges.empty()) return {};
  const VkClearValue value = poisonValue(resource.image->format, pattern);
  auto* const image = handleOf<VkImage>(resource.id);
  const auto count = static_cast<uint32_t>(ranges.size());
  const api::CmdClearColorImage color{VK_NULL_HANDLE, image, VK_IMAGE_LAYOUT_GENERAL,
                                      &value.color,   count, ranges.data()};
  const api::CmdClearDepthStencilImage depth{VK_NULL_HANDLE,      image, VK_IMAGE_LAYOUT_GENERAL,
                                             &value.depthStencil, count, ranges.data()};
  return {{resource.id},
          {trace.keep(isDepthOrStencil(resource.image->format) ? Record::of(depth) : Record::of(color))}};
}

// Only a render pass can clear a part of a multisampled image, and every device has render pass objects.
EditedTrace::Interjection poisonArea(EditedTrace& trace, const model::Resource& image, VkImageView view,
                                     VkImageAspectFlags aspect, VkRect2D area, uint32_t layers, Pattern pattern) {
  auto* const device = handleOf<VkDevice>(image.device);
  VkImageViewCreateInfo viewInfo = *trace.imageView(api::idOf(view));
  // Dynamic rendering takes a view of several mip levels, and a framebuffer does not.
  if (std::exchange(viewInfo.subresourceRange.levelCount, 1) != 1)
    view = handleOf<VkImageView>(trace.addObject(VK_OBJECT_TYPE_IMAGE_VIEW,
                                                 Record::of(api::CreateImageView{device, &viewInfo, nullptr, &view})));
  const VkFormat format = viewInfo.format;
  const bool stencil = aspect == VK_IMAGE_ASPECT_STENCIL_BIT;
  const VkAttachmentDescription attachment{
      .format = format,
      .samples = image.image->samples,
      .loadOp = stencil ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR,
      .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
      .stencilLoadOp = stencil ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD,
      .stencilStoreOp = VK_ATTACHMENT_STORE_OP_STORE,
      .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
      .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
  const VkAttachmentReference reference{0, VK_IMAGE_LAYOUT_GENERAL};
  const VkSubpassDescription subpass =
      isDepthOrStencil(format) ? VkSubpassDescription{.pDepthStencilAttachment = &reference}
                               : VkSubpassDescription{.colorAttachmentCount = 1, .pColorAttachments = &reference};
  const VkRenderPassCreateInfo passInfo{
      VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass};
  VkRenderPass pass = VK_NULL_HANDLE;
  pass = handleOf<VkRenderPass>(trace.addObject(VK_OBJECT_TYPE_RENDER_PASS,
                                                Record::of(api::CreateRenderPass{device, &passInfo, nullptr, &pass})));

  const VkFramebufferCreateInfo targetInfo{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           .renderPass = pass,
                                           .attachmentCount = 1,
                                           .pAttachments = &view,
                                           .width = static_cast<uint32_t>(area.offset.x) + area.extent.width,
                                           .height = static_cast<uint32_t>(area.offset.y) + area.extent.height,
                                           .layers = layers};
  VkFramebuffer target = VK_NULL_HANDLE;
  target = handleOf<VkFramebuffer>(trace.addObject(
      VK_OBJECT_TYPE_FRAMEBUFFER, Record::of(api::CreateFramebuffer{device, &targetInfo, nullptr, &target})));

  const VkClearValue value = poisonValue(format, pattern);
  const VkRenderPassBeginInfo begin{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, target, area, 1, &value};
  return {{image.id},
          {trace.keep(Record::of(api::CmdBeginRenderPass{VK_NULL_HANDLE, &begin, VK_SUBPASS_CONTENTS_INLINE})),
           trace.keep(Record::of(api::CmdEndRenderPass{}))}};
}

}  // namespace vkscope::engine
