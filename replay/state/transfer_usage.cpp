#include "replay/state/transfer_usage.h"

#include "replay/api/structures.h"

namespace vkscope::state {
namespace {

using api::edit;
using api::findChained;

constexpr VkBufferUsageFlags kBufferTransfers = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

void add(VkImageUsageFlags& usage, Transient transient) {
  if (transient == Transient::Drop) usage &= ~VkImageUsageFlags{VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT};
#ifdef VK_EXT_host_image_copy
  if (transient == Transient::Drop) usage &= ~VkImageUsageFlags{VK_IMAGE_USAGE_HOST_TRANSFER_BIT_EXT};
#endif
  if (!(usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT)) usage |= kTransferUsage;
}

const uint64_t* wideUsageOf([[maybe_unused]] const VkBufferCreateInfo& info) {
#ifdef VK_KHR_maintenance5
  if (const auto* wide = findChained<VkBufferUsageFlags2CreateInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR))
    return &wide->usage;
#endif
  return nullptr;
}

}  // namespace

uint64_t usageOf(const VkBufferCreateInfo& info) {
  const uint64_t* wide = wideUsageOf(info);
  return wide ? *wide : info.usage;
}

void addTransferUsage(VkBufferCreateInfo& info) {
  info.usage |= kBufferTransfers;
  if (const uint64_t* wide = wideUsageOf(info)) edit(*wide) |= kBufferTransfers;
}

void addTransferUsage(VkImageCreateInfo& info, Transient transient) {
  add(info.usage, transient);
  if (const auto* stencil =
          findChained<VkImageStencilUsageCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO))
    add(edit(stencil->stencilUsage), transient);
}

void addTransferUsage(VkImageViewCreateInfo& info, Transient transient) {
  if (const auto* own =
          findChained<VkImageViewUsageCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO))
    add(edit(own->usage), transient);
}

void addTransferUsage(VkFramebufferCreateInfo& info, Transient transient) {
  const auto* expected = findChained<VkFramebufferAttachmentsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO);
  if (!expected) return;
  for (auto& image : api::editItems(expected->pAttachmentImageInfos, expected->attachmentImageInfoCount))
    add(image.usage, transient);
}

}  // namespace vkscope::state
