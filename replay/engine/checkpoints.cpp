#include "replay/engine/checkpoints.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "replay/device/image_limits.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::engine {
namespace {

// Devices limit the number of allocations, to as few as 4,096.
constexpr size_t kMostCopies = 1024;
// In passes run.
constexpr uint64_t kShortestLifetime = 32;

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

Checkpoints::Checkpoints(const model::AccessTable& table, Replayer& replayer) : replayer_(replayer) {
  const auto isFromPass = [&](const model::Unit::Use& use) {
    return use.needsContents && use.before != model::kUnwritten && depths_[use.before] > 0;
  };
  for (const model::Unit& unit : table.units()) {
    uint32_t depth = 0;
    for (const model::Unit::Use& use : unit.uses)
      if (isFromPass(use)) depth = std::max(depth, depths_[use.before]);
    depths_.push_back(unit.pass == model::kRoot ? depth : depth + 1);
    for (const model::Unit::Use& use : unit.uses) {
      if (!isFromPass(use)) continue;
      uint32_t& deepest = deepestNeed_[{use.resource->id, use.before}];
      deepest = std::max(deepest, depths_.back());
    }
  }
}

// A cut after some depth takes every version that is written up to there and needed beyond, so a version has the rank
// of the best cut that it belongs to: the most trailing zeros of any depth from `first` to `last`.
uint64_t Checkpoints::lifetimeOf(const Key& key) const {
  const auto need = deepestNeed_.find(key);
  if (need == deepestNeed_.end()) return kShortestLifetime;
  const uint32_t first = depths_[key.second];
  const uint32_t last = std::max(first, need->second - 1);
  return kShortestLifetime * std::bit_floor((first - 1) ^ last);
}

void Checkpoints::setBudget(uint64_t bytes) {
  if (std::exchange(budget_, bytes) == bytes) return;
  unpinAll();
  while (held_ > budget_) drop(nextToGo({}));
  peak_ = held_;
}

bool Checkpoints::save(const model::Resource& resource, model::Version version, Wish wish) {
  const Key key{resource.id, version};
  // Or what one pass needs would take one another's places.
  if (wish == Wish::Needed) pin(key);
  if (has(key)) return true;
  Copy copy{&resource, lifetimeOf(key)};
  if (budget_ == 0 || !create(copy) || !makeRoom(copy, wish) || !giveMemory(copy)) {
    destroy(copy);
    return false;
  }
  try {
    move(copy, false);
  } catch (const Error&) {
    destroy(copy);
    throw;
  }
  held_ += copy.needs.size;
  peak_ = std::max(peak_, held_);
  renew(key, saved_.emplace(key, copy).first->second);
  return true;
}

void Checkpoints::restore(const model::Resource& resource, model::Version version) {
  const Key key{resource.id, version};
  Copy& copy = saved_.at(key);
  renew(key, copy);
  move(copy, true);
}

void Checkpoints::renew(const Key& key, Copy& copy) {
  byExpiry_.erase(turnOf(key, copy));
  copy.expiry = clock_ + copy.lifetime;
  byExpiry_.insert(turnOf(key, copy));
}

// What one pass wrote is of little use apart, so it goes together; first any that can hand its memory on.
Checkpoints::Saved::iterator Checkpoints::nextToGo(const Copy& coming) {
  auto next = saved_.end();
  for (const auto& [expiry, version, id] : byExpiry_) {
    if (next != saved_.end() && (expiry != next->second.expiry || version != next->first.second)) break;
    if (pinned_.contains({id, version})) continue;
    const auto each = saved_.find({id, version});
    if (each->second.needs.size == coming.needs.size) return each;
    if (next == saved_.end()) next = each;
  }
  return next;
}

bool Checkpoints::makeRoom(Copy& coming, Wish wish) {
  if (coming.needs.size > budget_) return false;
  while (held_ + coming.needs.size > budget_ || saved_.size() >= kMostCopies) {
    const auto next = nextToGo(coming);
    if (next == saved_.end()) return false;
    Copy& going = next->second;
    if (wish == Wish::InPassing && going.expiry >= clock_ + (coming.lifetime / 2)) return false;
    // New memory costs several times what the copy does, since each of its pages must be cleared.
    if (!coming.memory && going.of->device == coming.of->device && going.needs.size == coming.needs.size &&
        going.needs.memoryTypeBits == coming.needs.memoryTypeBits)
      std::swap(going.memory, coming.memory);
    drop(next);
  }
  return true;
}

void Checkpoints::drop(Saved::iterator saved) {
  destroy(saved->second);
  held_ -= saved->second.needs.size;
  byExpiry_.erase(turnOf(saved->first, saved->second));
  saved_.erase(saved);
}

bool Checkpoints::create(Copy& copy) {
  const ReplayDevice& device = replayer_.contextOf(copy.of->device).device;
  const device::Functions& vk = device.vk;
  if (copy.of->buffer) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = copy.of->buffer->size,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (vk.call<api::CreateBuffer>(device.handle, &info, nullptr, &copy.buffer) != VK_SUCCESS) return false;
    vk.call<api::GetBufferMemoryRequirements>(device.handle, copy.buffer, &copy.needs);
  } else {
    const VkImageCreateInfo info = plainImageLike(*copy.of->image);
    if (!device::allowsImage(device.instanceVk, device.physical, info)) return false;
    if (vk.call<api::CreateImage>(device.handle, &info, nullptr, &copy.image) != VK_SUCCESS) return false;
    vk.call<api::GetImageMemoryRequirements>(device.handle, copy.image, &copy.needs);
  }
  return true;
}

// A device that is short of memory is no error: the contents can be computed again.
bool Checkpoints::giveMemory(Copy& copy) {
  const ReplayDevice& device = replayer_.contextOf(copy.of->device).device;
  const device::Functions& vk = device.vk;
  if (!copy.memory) {
    const auto type =
        device::chooseMemoryType(device.memory, copy.needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, copy.needs.size, type.value_or(0)};
    if (!type || vk.call<api::AllocateMemory>(device.handle, &info, nullptr, &copy.memory) != VK_SUCCESS) return false;
  }
  return VK_SUCCESS == (copy.buffer ? vk.call<api::BindBufferMemory>(device.handle, copy.buffer, copy.memory, 0U)
                                    : vk.call<api::BindImageMemory>(device.handle, copy.image, copy.memory, 0U));
}

void Checkpoints::destroy(const Copy& copy) {
  const ReplayDevice& device = replayer_.contextOf(copy.of->device).device;
  device.vk.call<api::DestroyBuffer>(device.handle, copy.buffer, nullptr);
  device.vk.call<api::DestroyImage>(device.handle, copy.image, nullptr);
  device.vk.call<api::FreeMemory>(device.handle, copy.memory, nullptr);
}

void Checkpoints::move(const Copy& copy, bool toResource) {
  const model::Resource& resource = *copy.of;
  const BatchContext context = replayer_.contextOf(resource.device);
  const device::Functions& vk = context.device.vk;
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
