#include "replay/device/transfer.h"

#include <cstring>

#include "replay/base/error.h"
#include "replay/device/sample_carrier.h"

namespace vkscope::device {
namespace {

// A larger buffer moves in parts, so that staging never needs as much memory again.
constexpr uint64_t kLargestPart = uint64_t{64} << 20;
constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
constexpr VkImageAspectFlags kDepthStencil = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;

// Without separateDepthStencilLayouts a barrier must name both aspects, which are then always in one layout. The
// planes of an image change layout together, unless each has memory of its own.
VkImageAspectFlags barrierAspects(const Image& image, VkImageSubresource subresource) {
  const VkImageAspectFlags all = api::aspectsOf(image.info.format);
  if ((all & VK_IMAGE_ASPECT_PLANE_0_BIT) && (image.info.flags & VK_IMAGE_CREATE_DISJOINT_BIT))
    return subresource.aspectMask;
  if (!(all & kDepthStencil)) return VK_IMAGE_ASPECT_COLOR_BIT;
  if (all != kDepthStencil) return all;
  const state::Subresources parts(image.info);
  const VkImageSubresource other{all ^ subresource.aspectMask, subresource.mipLevel, subresource.arrayLayer};
  const bool together = image.layouts[parts.indexOf(subresource)] == image.layouts[parts.indexOf(other)];
  return together ? all : subresource.aspectMask;
}

// With maintenance9, a barrier's one layer of a 3D image can mean only its first slice.
VkImageSubresourceRange barrierRange(const Image& image, const VkImageSubresource& subresource) {
  VkImageSubresourceRange range = state::rangeOf(subresource);
  range.aspectMask = barrierAspects(image, subresource);
  if (image.info.imageType == VK_IMAGE_TYPE_3D) range.layerCount = VK_REMAINING_ARRAY_LAYERS;
  return range;
}

}  // namespace

Transfer::~Transfer() {
  if (pending_) {
    std::ignore = staging_.release();
    return;
  }
  target_.vk.call<api::DestroyFence>(target_.device, fence_, nullptr);
  target_.vk.call<api::DestroyCommandPool>(target_.device, pool_, nullptr);
}

void Transfer::run(const std::function<void(VkCommandBuffer)>& record) {
  // Validation layers never forget that a command buffer has outlived a profiling lock, even once it is reset.
  if (envelope_.submitChain && commands_ && !pending_) {
    target_.vk.call<api::FreeCommandBuffers>(target_.device, pool_, 1U, &commands_);
    commands_ = VK_NULL_HANDLE;
  }
  begin();
  record(commands_);
  finish();
}

void Transfer::flush() {
  finish();
  begin();
}

void Transfer::begin() {
  const Functions& vk = target_.vk;
  if (pending_) fail(ErrorCode::WorkerLost, "the device has not finished earlier work");
  if (!pool_) {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, target_.family};
    require(vk.call<api::CreateCommandPool>(target_.device, &pool, nullptr, &pool_), "creating a command pool");
    const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    require(vk.call<api::CreateFence>(target_.device, &fence, nullptr, &fence_), "creating a fence");
  }
  if (!commands_) {
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                          VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    require(vk.call<api::AllocateCommandBuffers>(target_.device, &one, &commands_), "allocating a command buffer");
    if (target_.adopt) require(target_.adopt(target_.device, commands_), "registering a command buffer");
  }

  require(vk.call<api::ResetCommandPool>(target_.device, pool_, 0U), "resetting a command pool");
  const VkCommandBufferBeginInfo once{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  require(vk.call<api::BeginCommandBuffer>(commands_, &once), "beginning a command buffer");
  if (envelope_.first) envelope_.first(commands_);
  fullBarrier(vk, commands_);
}

void Transfer::finish() {
  const Functions& vk = target_.vk;
  fullBarrier(vk, commands_);
  if (envelope_.last) envelope_.last(commands_);
  require(vk.call<api::EndCommandBuffer>(commands_), "recording commands");

  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = envelope_.submitChain,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands_};
  require(vk.call<api::QueueSubmit>(target_.queue, 1U, &submit, fence_), "submitting commands");
  const VkResult result = vk.call<api::WaitForFences>(target_.device, 1U, &fence_, VK_TRUE, target_.timeoutNs);
  pending_ = result == VK_TIMEOUT;
  if (pending_) fail(ErrorCode::WorkerLost, "the device did not finish a copy in time");
  require(result, "running commands");
  require(vk.call<api::ResetFences>(target_.device, 1U, &fence_), "resetting a fence");
}

void fullBarrier(const Functions& vk, VkCommandBuffer commands) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                kAnyAccess | VK_ACCESS_HOST_READ_BIT};
  const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vk.call<api::CmdPipelineBarrier>(commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0U, 1U, &barrier, 0U, nullptr, 0U,
                                   nullptr);
}

std::span<uint8_t> Transfer::staging(uint64_t size) {
  if (!staging_ || size > staging_->bytes().size()) {
    staging_.reset();
    staging_ = std::make_unique<OwnBuffer>(
        OwnBuffer::On{target_.vk, target_.device, target_.memory}, alignUp(size, uint64_t{4} << 20),
        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
        OwnBuffer::Place::Host);
  }
  return staging_->bytes().first(size);
}

Bytes Transfer::read(VkBuffer buffer, state::Range range) {
  Bytes bytes;
  bytes.reserve(range.size);
  while (bytes.size() < range.size) {
    const std::span<uint8_t> part = staging(std::min(kLargestPart, range.size - bytes.size()));
    const VkBufferCopy region{range.offset + bytes.size(), 0, part.size()};
    run([&](VkCommandBuffer commands) {
      target_.vk.call<api::CmdCopyBuffer>(commands, buffer, staging_->handle(), 1U, &region);
    });
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return bytes;
}

void Transfer::write(VkBuffer buffer, std::span<const state::Range> ranges, ByteSpan bytes) {
  uint64_t doneOfFirst = 0;
  while (!bytes.empty() && !ranges.empty()) {
    const std::span<uint8_t> part = staging(std::min<uint64_t>(kLargestPart, bytes.size()));
    std::memcpy(part.data(), bytes.data(), part.size());
    bytes = bytes.subspan(part.size());
    std::vector<VkBufferCopy> regions;
    for (uint64_t used = 0; used < part.size() && !ranges.empty();) {
      const uint64_t size = std::min(ranges[0].size - doneOfFirst, part.size() - used);
      if (size) regions.push_back({used, ranges[0].offset + doneOfFirst, size});
      used += size;
      doneOfFirst += size;
      if (doneOfFirst < ranges[0].size) continue;
      ranges = ranges.subspan(1);
      doneOfFirst = 0;
    }
    run([&](VkCommandBuffer commands) {
      target_.vk.call<api::CmdCopyBuffer>(commands, staging_->handle(), buffer, uint32_t(regions.size()),
                                          regions.data());
    });
  }
}

void clearUnusedBits(const api::Format& format, Bytes& texels) {
  if (format.format != VK_FORMAT_X8_D24_UNORM_PACK32) return;
  for (size_t i = 3; i < texels.size(); i += 4) texels[i] = 0;
}

std::string Transfer::obstacleToReading(const VkImageCreateInfo& image) const {
  return image.samples == VK_SAMPLE_COUNT_1_BIT ? "" : SampleCarrier::obstacle(target_, image, false);
}

Bytes Transfer::read(const Image& image, const VkImageSubresource& subresource) {
  if (image.info.samples != VK_SAMPLE_COUNT_1_BIT) return SampleCarrier(*this, image, subresource, false).read();
  const state::Subresources parts(image.info);
  const std::span<uint8_t> texels = staging(parts.sizeOf(subresource));
  copyTexels(image, subresource, false);
  Bytes bytes(texels.begin(), texels.end());
  clearUnusedBits(parts.formatOf(subresource), bytes);
  return bytes;
}

void Transfer::write(const Image& image, const VkImageSubresource& subresource, ByteSpan bytes) {
  if (image.info.samples != VK_SAMPLE_COUNT_1_BIT) return SampleCarrier(*this, image, subresource, true).write(bytes);
  std::memcpy(staging(bytes.size()).data(), bytes.data(), bytes.size());
  copyTexels(image, subresource, true);
}

void Transfer::copyTexels(const Image& image, const VkImageSubresource& subresource, bool toImage) {
  const VkBufferImageCopy region{
      .imageSubresource = {subresource.aspectMask, subresource.mipLevel, subresource.arrayLayer, 1},
      .imageExtent = state::Subresources(image.info).extentOf(subresource)};
  runCopy(image, subresource, toImage, [&](VkCommandBuffer commands, VkImageLayout layout, VkImageAspectFlags) {
    if (toImage) {
      target_.vk.call<api::CmdCopyBufferToImage>(commands, staging_->handle(), image.handle, layout, 1U, &region);
    } else {
      target_.vk.call<api::CmdCopyImageToBuffer>(commands, image.handle, layout, staging_->handle(), 1U, &region);
    }
  });
}

void Transfer::runCopy(const Image& image, const VkImageSubresource& subresource, bool toImage,
                       const std::function<void(VkCommandBuffer, VkImageLayout, VkImageAspectFlags)>& copy) {
  const VkImageLayout resting = image.layouts[state::Subresources(image.info).indexOf(subresource)];
  const VkImageLayout forCopy = toImage ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  const bool stays = resting == VK_IMAGE_LAYOUT_GENERAL || resting == VK_IMAGE_LAYOUT_SHARED_PRESENT_KHR;
  const VkImageLayout during = stays ? resting : forCopy;
  const bool changesOwner =
      image.owner != VK_QUEUE_FAMILY_IGNORED && image.info.sharingMode == VK_SHARING_MODE_EXCLUSIVE;
  const uint32_t ours = changesOwner ? target_.family : VK_QUEUE_FAMILY_IGNORED;
  const VkImageSubresourceRange range = barrierRange(image, subresource);
  run([&](VkCommandBuffer commands) {
    transition(commands, image.handle, range, resting, during, image.owner, ours);
    copy(commands, during, range.aspectMask);
    transition(commands, image.handle, range, during, resting, ours, image.owner);
  });
}

void Transfer::changeLayouts(VkCommandBuffer commands, const Image& image, const state::Layouts& to) const {
  const state::Subresources parts(image.info);
  const Image changed{image.handle, image.info, to};
  for (size_t i = 0; i < parts.count(); ++i) {
    if (to[i] == VK_IMAGE_LAYOUT_UNDEFINED || to[i] == image.layouts[i]) continue;
    const VkImageSubresource subresource = parts.at(i);
    VkImageSubresourceRange range = barrierRange(image, subresource);
    range.aspectMask &= barrierAspects(changed, subresource);
    // Aspects that change together do so with the first of them.
    if (range.aspectMask == subresource.aspectMask || subresource.aspectMask == parts.at(0).aspectMask)
      transition(commands, image.handle, range, image.layouts[i], to[i]);
  }
}

void Transfer::transition(VkCommandBuffer commands, VkImage image, const VkImageSubresourceRange& range,
                          VkImageLayout from, VkImageLayout to, uint32_t fromFamily, uint32_t toFamily) const {
  if (from == to && fromFamily == toFamily) return;
  const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     nullptr,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     kAnyAccess,
                                     from,
                                     to,
                                     fromFamily,
                                     toFamily,
                                     image,
                                     range};
  const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  target_.vk.call<api::CmdPipelineBarrier>(commands, all, all, 0U, 0U, nullptr, 0U, nullptr, 1U, &barrier);
}

}  // namespace vkscope::device
