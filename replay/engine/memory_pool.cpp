#include "replay/engine/memory_pool.h"

namespace vkscope::engine {
namespace {

// What needs more than half of this has an allocation to itself.
constexpr uint64_t kBlockBytes = uint64_t{32} << 20;

std::optional<MemoryPool::Lease> leaseFrom(MemoryPool::Block& block, const VkMemoryRequirements& needs) {
  for (const state::Range gap : block.vacant.inside()) {
    const state::Range range{alignUp(gap.offset, needs.alignment), needs.size};
    if (state::endOf(range) > state::endOf(gap)) continue;
    block.vacant.erase(range);
    ++block.leases;
    return MemoryPool::Lease{&block, range};
  }
  return std::nullopt;
}

}  // namespace

MemoryPool::Lease MemoryPool::take(VkMemoryRequirements needs, bool addressed,
                                   const VkMemoryDedicatedAllocateInfo* dedicated, const std::string& what) {
  needs.alignment = std::max<uint64_t>(needs.alignment, sizeof(uint32_t));
  if (!dedicated) needs.size = alignUp(needs.size, needs.alignment);
  // The host's writes arrive by copy, so any type will do. When the best is full, the next best is tried.
  while (const auto type =
             device::chooseMemoryType(device_.memory, needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)) {
    needs.memoryTypeBits &= ~(1U << *type);
    for (Block& block : blocks_)
      if (!dedicated && block.type == *type && block.addressed == addressed)
        if (const std::optional<Lease> lease = leaseFrom(block, needs)) return *lease;
    Block* block = dedicated || needs.size > kBlockBytes / 2 ? nullptr : allocate(kBlockBytes, *type, addressed, {});
    if (!block) block = allocate(needs.size, *type, addressed, dedicated);
    if (const std::optional<Lease> lease = block ? leaseFrom(*block, needs) : std::nullopt) return *lease;
  }
  fail(ErrorCode::Device, "the device has no room for the {} bytes of {}", needs.size, what);
}

MemoryPool::Block* MemoryPool::allocate(uint64_t size, uint32_t type, bool addressed,
                                        const VkMemoryDedicatedAllocateInfo* dedicated) {
  const device::Functions& vk = device_.vk;
  if (size > device_.memory.memoryHeaps[device_.memory.memoryTypes[type].heapIndex].size) return nullptr;
  Block block{.type = type, .addressed = addressed};
  const VkBufferCreateInfo whole{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                 .size = size,
                                 .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkMemoryRequirements ofWhole{};
  if (!dedicated && vk.call<api::CreateBuffer>(device_.handle, &whole, nullptr, &block.whole) == VK_SUCCESS)
    vk.call<api::GetBufferMemoryRequirements>(device_.handle, block.whole, &ofWhole);

  const VkMemoryAllocateFlagsInfo address{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, dedicated,
                                          VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  addressed ? &address : static_cast<const void*>(dedicated),
                                  std::max(size, ofWhole.size), type};
  const bool allocated = vk.call<api::AllocateMemory>(device_.handle, &info, nullptr, &block.handle) == VK_SUCCESS;
  if (!allocated || !(ofWhole.memoryTypeBits >> type & 1) ||
      vk.call<api::BindBufferMemory>(device_.handle, block.whole, block.handle, 0U) != VK_SUCCESS)
    vk.call<api::DestroyBuffer>(device_.handle, std::exchange(block.whole, nullptr), nullptr);
  if (!allocated) return nullptr;
  block.vacant.add({0, size});
  return &blocks_.emplace_back(std::move(block));
}

void MemoryPool::giveBack(const Lease& lease) {
  lease.block->vacant.add(lease.range);
  if (--lease.block->leases) return;
  device_.vk.call<api::DestroyBuffer>(device_.handle, lease.block->whole, nullptr);
  device_.vk.call<api::FreeMemory>(device_.handle, lease.block->handle, nullptr);
  blocks_.remove_if([&](const Block& each) { return &each == lease.block; });
}

}  // namespace vkscope::engine
