#include "replay/engine/checkpoints.h"

#include "replay/device/image_limits.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::engine {
namespace {

// Devices limit the number of allocations, to as few as 4,096.
constexpr size_t kMostCopies = 1024;

VkImageCreateInfo plainImageLike(const VkImageCreateInfo& like) {
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
          .imageType = like.imageType,
          .format = like.format,
          .extent = like.extent,
          .mipLevels = like.mipLevels,
          .arrayLayers = like.arrayLayers,
          .samples = like.samples,
          .usage = state::kTransferUsage};
}

}  // namespace

bool Checkpoints::save(const model::Resource& resource, model::Version version) {
  if (has({resource.id, version})) return true;
  Copy copy{&resource};
  if (!makeRoom(resource.bytes)) return false;
  if (!create(copy)) {
    destroy(copy);
    return false;
  }
  move(copy, false);
  held_ += resource.bytes;
  saved_.emplace(Key{resource.id, version}, copy);
  return true;
}

void Checkpoints::restore(const model::Resource& resource, model::Version version) {
  move(saved_.at({resource.id, version}), true);
}

bool Checkpoints::makeRoom(uint64_t bytes) {
  if (bytes > budget_) return false;
  while (held_ + bytes > budget_ || saved_.size() >= kMostCopies) {
    const auto age = [&](const auto& entry) { return std::pair(pinned_.contains(entry.first), entry.second.usedAt); };
    const auto oldest = std::ranges::min_element(saved_, {}, age);
    if (pinned_.contains(oldest->first)) return false;
    destroy(oldest->second);
    held_ -= oldest->second.of->bytes;
    saved_.erase(oldest);
  }
  return true;
}

// A device that is short of memory is no error: the contents can be computed again.
bool Checkpoints::create(Copy& copy) {
  const ReplayDevice& device = replayer_.contextOf(copy.of->device).device;
  const device::Functions& vk = device.vk;
  VkMemoryRequirements needs{};
  if (copy.of->buffer) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = copy.of->buffer->size,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (vk.call<api::CreateBuffer>(device.handle, &info, nullptr, &copy.buffer) != VK_SUCCESS) return false;
    vk.call<api::GetBufferMemoryRequirements>(device.handle, copy.buffer, &needs);
  } else {
    const VkImageCreateInfo info = plainImageLike(*copy.of->image);
    if (!device::allowsImage(device.instanceVk, device.physical, info)) return false;
    if (vk.call<api::CreateImage>(device.handle, &info, nullptr, &copy.image) != VK_SUCCESS) return false;
    vk.call<api::GetImageMemoryRequirements>(device.handle, copy.image, &needs);
  }
  const auto type =
      device::chooseMemoryType(device.memory, needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type.value_or(0)};
  if (!type || vk.call<api::AllocateMemory>(device.handle, &allocation, nullptr, &copy.memory) != VK_SUCCESS)
    return false;
  return VK_SUCCESS == (copy.buffer ? vk.call<api::BindBufferMemory>(device.handle, copy.buffer, copy.memory, 0U)
                                    : vk.call<api::BindImageMemory>(device.handle, copy.image, copy.memory, 0U));
}

void Checkpoints::destroy(const Copy& copy) {
  const ReplayDevice& device = replayer_.contextOf(copy.of->device).device;
  device.vk.call<api::DestroyBuffer>(device.handle, copy.buffer, nullptr);
  device.vk.call<api::DestroyImage>(device.handle, copy.image, nullptr);
  device.vk.call<api::FreeMemory>(device.handle, copy.memory, nullptr);
}

void Checkpoints::move(Copy& copy, bool toResource) {
  const model::Resource& resource = *copy.of;
  const BatchContext context = replayer_.contextOf(resource.device);
  const device::Functions& vk = context.device.vk;
  copy.usedAt = ++clock_;
  context.device.transfer->run([&](VkCommandBuffer commands) {
    if (resource.buffer) {
      auto* const own = context.objects.get<VkBuffer>(VK_OBJECT_TYPE_BUFFER, resource.id);
      const VkBufferCopy whole{0, 0, resource.buffer->size};
      vk.call<api::CmdCopyBuffer>(commands, toResource ? copy.buffer : own, toResource ? own : copy.buffer, 1U, &whole);
      return;
    }
    const state::Subresources parts(*resource.image);
    const state::Layouts general(parts.count(), VK_IMAGE_LAYOUT_GENERAL);
    changeLayouts(context, resource, general, commands);
    if (!toResource)
      context.device.transfer->changeLayouts(
          commands, {copy.image, plainImageLike(*resource.image), state::Layouts(parts.count())}, general);
    std::vector<VkImageCopy> regions;
    for (size_t index = 0; index < parts.count(); index += resource.image->arrayLayers) {
      const VkImageSubresource first = parts.at(index);
      const VkImageSubresourceLayers layers{first.aspectMask, first.mipLevel, 0, resource.image->arrayLayers};
      regions.push_back({layers, {}, layers, {}, parts.extentOf(first)});
    }
    auto* const own = context.objects.get<VkImage>(VK_OBJECT_TYPE_IMAGE, resource.id);
    vk.call<api::CmdCopyImage>(commands, toResource ? copy.image : own, VK_IMAGE_LAYOUT_GENERAL,
                               toResource ? own : copy.image, VK_IMAGE_LAYOUT_GENERAL, uint32_t(regions.size()),
                               regions.data());
  });
}

}  // namespace vkscope::engine
