#include "replay/engine/memory.h"

#include "replay/api/structures.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::engine {
namespace {

using api::handleOf;

// A multiple of any alignment that a device asks for, and more than it pads a buffer by.
constexpr uint64_t kCoarseAlignment = uint64_t{4} << 20;
constexpr uint64_t kSlack = 4096;

bool wantsAddress(const model::Resource& resource) {
  return resource.buffer && (state::usageOf(*resource.buffer) & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
}

}  // namespace

Memory::Memory(const model::Model& model, ReplayDevice& device) : model_(model), device_(device) {
  for (const model::Resource& resource : model.resources()) {
    if (!resource.used || !resource.memory) continue;
    const uint64_t start = resource.offset / kCoarseAlignment * kCoarseAlignment;
    state::Range& span = spans_.try_emplace(resource.memory, state::Range{start, 0}).first->second;
    const uint64_t end = std::max(state::endOf(span), alignUp(resource.offset + resource.bytes, kSlack) + kSlack);
    span.offset = std::min(span.offset, start);
    span.size = end - span.offset;
  }
}

void Memory::bind(const model::Resource& resource, uint64_t handle) {
  VkMemoryDedicatedRequirements dedication{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS};
  VkMemoryRequirements2 answer{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2, &dedication};
  VkMemoryDedicatedAllocateInfo dedicated{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO};
  if (resource.buffer) {
    dedicated.buffer = handleOf<VkBuffer>(handle);
    const VkBufferMemoryRequirementsInfo2 question{VK_STRUCTURE_TYPE_BUFFER_MEMORY_REQUIREMENTS_INFO_2, nullptr,
                                                   dedicated.buffer};
    device_.vk.call<api::GetBufferMemoryRequirements2>(device_.handle, &question, &answer);
  } else {
    dedicated.image = handleOf<VkImage>(handle);
    const VkImageMemoryRequirementsInfo2 question{VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2, nullptr,
                                                  dedicated.image};
    device_.vk.call<api::GetImageMemoryRequirements2>(device_.handle, &question, &answer);
  }
  const VkMemoryRequirements& needs = answer.memoryRequirements;

  // A buffer never touches its padding, while an image may use all that it asks for.
  const bool coarser = device_.properties.limits.bufferImageGranularity >
                       device_.captured.description->pProperties->limits.bufferImageGranularity;
  const state::Range span = resource.used && resource.memory ? spans_[resource.memory] : state::Range{};
  uint64_t offset = resource.offset - span.offset;
  bool fits = span.size && !dedication.requiresDedicatedAllocation && offset % needs.alignment == 0 &&
              offset + needs.size <= span.size && (resource.buffer || (needs.size <= resource.bytes && !coarser));
  if (fits && !shared_.contains(resource.memory))
    shared_[resource.memory] = allocate(resource, span.size, needs.memoryTypeBits, nullptr);
  fits = fits && (needs.memoryTypeBits >> shared_[resource.memory].type & 1);

  const Allocation allocation = fits ? shared_[resource.memory]
                                     : allocate(resource, needs.size, needs.memoryTypeBits,
                                                dedication.requiresDedicatedAllocation ? &dedicated : nullptr);
  if (!fits) offset = 0;
  places_[resource.id] = {allocation, {offset, needs.size}};
  if (!fits && span.size) warnIfShared(resource);
  device::require(
      resource.buffer
          ? device_.vk.call<api::BindBufferMemory>(device_.handle, dedicated.buffer, allocation.handle, offset)
          : device_.vk.call<api::BindImageMemory>(device_.handle, dedicated.image, allocation.handle, offset),
      text("binding memory to {}", model_.nameOf(resource.id)));
}

Memory::Allocation Memory::allocate(const model::Resource& resource, uint64_t size, uint32_t allowedTypes,
                                    const void* chain) {
  const device::Functions& vk = device_.vk;
  const auto* original = model_.creationOf<api::AllocateMemory>(resource.memory);
  const auto* flags = api::findChained<VkMemoryAllocateFlagsInfo>(original ? original->pAllocateInfo->pNext : nullptr,
                                                                  VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
  const bool addressed = wantsAddress(resource) || (flags && (flags->flags & VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT));
  const VkMemoryAllocateFlagsInfo address{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, chain,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};

  // The host's writes arrive by copy, so any type will do. When the best is full, the next best is tried.
  Allocation made;
  VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, addressed ? &address : chain,
                            alignUp(size, chain ? 1 : kSlack)};
  VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  while (result != VK_SUCCESS) {
    const auto type = device::chooseMemoryType(device_.memory, allowedTypes, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (!type) break;
    made.type = info.memoryTypeIndex = *type;
    allowedTypes &= ~(1U << *type);
    result = vk.call<api::AllocateMemory>(device_.handle, &info, nullptr, &made.handle);
  }
  device::require(result, text("allocating {} bytes for {}", size, model_.nameOf(resource.id)));

  const VkBufferCreateInfo whole{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                 .size = info.allocationSize,
                                 .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (!chain && vk.call<api::CreateBuffer>(device_.handle, &whole, nullptr, &made.whole) == VK_SUCCESS) {
    VkMemoryRequirements needs{};
    vk.call<api::GetBufferMemoryRequirements>(device_.handle, made.whole, &needs);
    if (!(needs.memoryTypeBits >> made.type & 1) || needs.size > info.allocationSize ||
        vk.call<api::BindBufferMemory>(device_.handle, made.whole, made.handle, 0U) != VK_SUCCESS)
      vk.call<api::DestroyBuffer>(device_.handle, std::exchange(made.whole, nullptr), nullptr);
  }
  fill(made);
  return all_.emplace(resource.memory, made)->second;
}

void Memory::free(api::Id memory) {
  shared_.erase(memory);
  while (const auto entry = all_.extract(memory)) {
    device_.vk.call<api::DestroyBuffer>(device_.handle, entry.mapped().whole, nullptr);
    device_.vk.call<api::FreeMemory>(device_.handle, entry.mapped().handle, nullptr);
    hasFreed_ = true;
  }
}

void Memory::freeAll() {
  while (!all_.empty()) free(all_.begin()->first);
  hasFreed_ = false;
  places_.clear();
  warnings_.clear();
}

void Memory::fill(uint32_t pattern) {
  pattern_ = pattern;
  for (const auto& [memory, allocation] : all_) fill(allocation);
}

void Memory::refill(api::Id resource) {
  const auto place = places_.find(resource);
  if (place == places_.end()) return;
  const auto [offset, size] = place->second.second;
  if (offset % sizeof pattern_ == 0 && size >= sizeof pattern_)
    fill(place->second.first, {offset, size - (size % sizeof pattern_)});
}

void Memory::fill(const Allocation& allocation, state::Range range) {
  if (!allocation.whole) return;
  device_.filler->run([&](VkCommandBuffer commands) {
    device_.vk.call<api::CmdFillBuffer>(commands, allocation.whole, range.offset, range.size, pattern_);
  });
}

void Memory::warnIfShared(const model::Resource& moved) {
  for (const model::Resource& other : model_.resources()) {
    if (&other == &moved || !other.used || other.memory != moved.memory ||
        !state::intersection({other.offset, other.bytes}, {moved.offset, moved.bytes}).size)
      continue;
    warnings_.push_back(text("{} shared memory with {} in the capture, and cannot on this device.",
                             model_.nameOf(moved.id), model_.nameOf(other.id)));
    return;
  }
}

}  // namespace vkscope::engine
