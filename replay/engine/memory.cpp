#include "replay/engine/memory.h"

#include "replay/engine/creation.h"
#include "replay/engine/planes.h"
#include "replay/state/transfer_usage.h"
#include "replay/state/twins.h"

namespace vkscope::engine {
namespace {

using api::handleOf;

class OnDevice final : public api::Translator {
 public:
  explicit OnDevice(VkDevice device) : device_(device) {}
  uint64_t translate(VkObjectType type, uint64_t, const api::Member&) override {
    return type == VK_OBJECT_TYPE_DEVICE ? api::idOf(device_) : 0;
  }

 private:
  VkDevice device_;
};

Tenant tenantOf(const ReplayDevice& device, const model::Resource& resource, uint64_t handle) {
  if (isDisjoint(resource.image))
    return {&resource, Planes(device, handleOf<VkImage>(handle), resource.image->format).needs(), false};
  VkMemoryDedicatedRequirements dedication{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS};
  VkMemoryRequirements2 answer{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2, &dedication};
  if (resource.buffer) {
    const VkBufferMemoryRequirementsInfo2 question{VK_STRUCTURE_TYPE_BUFFER_MEMORY_REQUIREMENTS_INFO_2, nullptr,
                                                   handleOf<VkBuffer>(handle)};
    device.vk.call<api::GetBufferMemoryRequirements2>(device.handle, &question, &answer);
  } else {
    const VkImageMemoryRequirementsInfo2 question{VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2, nullptr,
                                                  handleOf<VkImage>(handle)};
    device.vk.call<api::GetImageMemoryRequirements2>(device.handle, &question, &answer);
  }
  return {&resource, answer.memoryRequirements, dedication.requiresDedicatedAllocation == VK_TRUE};
}

bool wantsAddress(const Tenant& tenant) {
  const VkBufferCreateInfo* buffer = tenant.resource->buffer;
  return buffer && (state::usageOf(*buffer) & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
}

}  // namespace

Memory::Memory(const model::Model& model, ReplayDevice& device) : model_(model), device_(device) {
  for (const model::Resource& resource : model.resources())
    if (resource.used && resource.memory) used_.emplace(resource.memory, &resource);
}

Memory::Key Memory::keyOf(const model::Resource& resource) {
  return {resource.memory, resource.used && resource.memory ? 0 : resource.id};
}

// Makes the resource only to ask what it needs.
Tenant Memory::probe(const model::Resource& resource) const {
  OnDevice translator(device_.handle);
  api::RecordCopy call(model_.find(resource.id)->creation, translator);
  adaptCreation(call, device_);
  device::require(static_cast<VkResult>(device_.vk.invoke(call.record())),
                  text("creating {}", model_.nameOf(resource.id)));
  const uint64_t handle = api::outputsOf(call.record()).handles[0];
  const Tenant tenant = tenantOf(device_, resource, handle);
  if (resource.buffer) device_.vk.call<api::DestroyBuffer>(device_.handle, handleOf<VkBuffer>(handle), nullptr);
  if (resource.image) device_.vk.call<api::DestroyImage>(device_.handle, handleOf<VkImage>(handle), nullptr);
  return tenant;
}

Memory::Home& Memory::homeOf(const model::Resource& resource, uint64_t handle) {
  const Key key = keyOf(resource);
  if (const auto found = homes_.find(key); found != homes_.end()) return found->second;
  std::vector<Tenant> tenants{tenantOf(device_, resource, handle)};
  for (auto [other, end] = used_.equal_range(key.second ? 0 : key.first); other != end; ++other)
    if (other->second != &resource) tenants.push_back(probe(*other->second));

  Home home{.addressed = device_.offer.enables("bufferDeviceAddress") && std::ranges::any_of(tenants, wantsAddress)};
  home.arrangement =
      arrange(std::move(tenants), {std::max<uint64_t>(device_.properties.limits.bufferImageGranularity, 1),
                                   device_.captured.description->pProperties->limits.bufferImageGranularity});
  home.leases.resize(home.arrangement.regions.size());
  for (const api::Id image : home.arrangement.parted)
    warnings_.insert(text("{} had an alias in the capture, and cannot on this device.", model_.nameOf(image)));
  if (!home.arrangement.copies.empty()) findWrites(home.arrangement);
  return homes_[key] = std::move(home);
}

const MemoryPool::Lease& Memory::leaseOf(Home& home, size_t region, const model::Resource& resource,
                                         const VkMemoryDedicatedAllocateInfo* dedicated) {
  MemoryPool::Lease& lease = home.leases[region];
  if (lease.block) return lease;
  lease = pool_.take(home.arrangement.regions[region].needs, home.addressed, dedicated, model_.nameOf(resource.id));
  device_.filler->run([&](VkCommandBuffer commands) { fill(commands, *lease.block, lease.range); });
  return lease;
}

void Memory::bind(const model::Resource& resource, uint64_t handle) {
  Home& home = homeOf(resource, handle);
  const Arrangement::Spot spot = home.arrangement.places.at(resource.id).start;
  const VkMemoryDedicatedAllocateInfo it{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, nullptr,
                                         handleOf<VkImage>(resource.image ? handle : 0),
                                         handleOf<VkBuffer>(resource.buffer ? handle : 0)};
  const MemoryPool::Lease& lease =
      leaseOf(home, spot.region, resource, home.arrangement.regions[spot.region].dedicated ? &it : nullptr);
  const uint64_t offset = lease.range.offset + spot.offset;
  if (isDisjoint(resource.image))
    return device::require(Planes(device_, it.image, resource.image->format).bind(lease.block->handle, offset),
                           text("binding memory to the planes of {}", model_.nameOf(resource.id)));
  device::require(resource.buffer
                      ? device_.vk.call<api::BindBufferMemory>(device_.handle, it.buffer, lease.block->handle, offset)
                      : device_.vk.call<api::BindImageMemory>(device_.handle, it.image, lease.block->handle, offset),
                  text("binding memory to {}", model_.nameOf(resource.id)));
}

void Memory::bindApart(model::Resource resource, uint64_t handle) {
  resource.memory = 0;
  resource.offset = 0;
  bind(resource, handle);
}

// Arrangements stay, since the next replay needs the same ones.
void Memory::free(api::Id memory) {
  for (auto home = homes_.lower_bound({memory, 0}); home != homes_.end() && home->first.first == memory; ++home) {
    for (MemoryPool::Lease& lease : home->second.leases) {
      if (!lease.block) continue;
      pool_.giveBack(std::exchange(lease, {}));
      hasFreed_ = true;
    }
  }
}

void Memory::freeAll() {
  for (auto home = homes_.begin(); home != homes_.end(); home = homes_.upper_bound({home->first.first, UINT64_MAX}))
    free(home->first.first);
  hasFreed_ = false;
}

void Memory::fill(uint32_t pattern, const std::unordered_set<api::Id>& spared) {
  pattern_ = pattern;
  const auto isSpared = [&](const auto& place) { return spared.contains(place.first); };
  device_.filler->run([&](VkCommandBuffer commands) {
    for (const auto& [key, home] : homes_) {
      if (std::ranges::any_of(home.arrangement.places, isSpared)) {
        for (const auto& place : home.arrangement.places)
          if (!isSpared(place)) fill(commands, home, place.second);
        continue;
      }
      for (const MemoryPool::Lease& lease : home.leases)
        if (lease.block) fill(commands, *lease.block, lease.range);
    }
  });
}

void Memory::refill(api::Id resource) {
  const auto home = homes_.find(keyOf(*model_.findResource(resource)));
  if (home == homes_.end()) return;
  device_.filler->run(
      [&](VkCommandBuffer commands) { fill(commands, home->second, home->second.arrangement.places.at(resource)); });
}

void Memory::fill(VkCommandBuffer commands, const Home& home, const Arrangement::Place& place) const {
  const MemoryPool::Lease& lease = home.leases[place.start.region];
  if (lease.block) fill(commands, *lease.block, {lease.range.offset + place.start.offset, place.size});
}

void Memory::fill(VkCommandBuffer commands, const MemoryPool::Block& block, state::Range range) const {
  const uint64_t start = alignUp(range.offset, sizeof pattern_);
  const uint64_t end = state::endOf(range) / sizeof pattern_ * sizeof pattern_;
  if (block.whole && start < end)
    device_.vk.call<api::CmdFillBuffer>(commands, block.whole, start, end - start, pattern_);
}

std::vector<api::Id> Memory::twinsOf(api::Id image) const {
  std::vector<api::Id> twins;
  const model::Resource* one = model_.findResource(image);
  if (!one || !one->image || !(one->image->flags & VK_IMAGE_CREATE_ALIAS_BIT)) return twins;
  for (auto [each, end] = used_.equal_range(one->memory); each != end; ++each)
    if (const model::Resource* other = each->second;
        other != one && other->image && other->offset == one->offset && state::areTwins(*other->image, *one->image))
      twins.push_back(other->id);
  return twins;
}

// Nothing can be copied inside a render pass, so what one writes is passed on at its end.
void Memory::findWrites(const Arrangement& arrangement) {
  if (!accesses_) accesses_ = std::make_unique<model::AccessTable>(model_);
  const model::Tree& tree = model_.tree();
  for (const auto& [id, place] : arrangement.places) {
    if (!place.copy) continue;
    const model::Resource& resource = *model_.findResource(id);
    const state::Range extent{resource.offset, std::min(extentOf(resource).size, place.size)};
    for (const model::PlacedAccess& access : accesses_->resources().at(id).accesses) {
      if (access.kind != state::Access::Kind::Write || !model_.steps()[access.position.step].isBatch()) continue;
      const model::NodeIndex pass = tree.renderPassAround(access.position.node);
      const Write write{&resource,
                        state::intersection(extent, {extent.offset + access.bytes.offset, access.bytes.size})};
      std::vector<Write>& together = writes_[pass == model::kRoot ? access.position.node : tree[pass].end - 1];
      const auto repeats = [&](const Write& each) { return each.resource == &resource && each.bytes == write.bytes; };
      if (std::ranges::any_of(together, repeats)) continue;
      for (const Write& other : together)
        if (other.resource->memory == resource.memory && state::intersection(other.bytes, write.bytes).size &&
            arrangement.places.at(other.resource->id).copy != place.copy)
          warnings_.insert(
              text("{} and {} overlap in a way that this device cannot bind, and one pass may write both. "
                   "Only the writes to one of them are kept there.",
                   model_.nameOf(other.resource->id), model_.nameOf(id)));
      together.push_back(write);
    }
  }
}

void Memory::shareWritesOf(model::NodeIndex node, VkCommandBuffer commands) {
  if (const auto found = writes_.find(node); found != writes_.end())
    for (const Write& write : found->second) share(write, commands);
}

void Memory::shareContentsOf(api::Id resource) {
  const model::Resource* written = accesses_ ? model_.findResource(resource) : nullptr;
  const auto home = written ? homes_.find(keyOf(*written)) : homes_.end();
  if (home != homes_.end() && home->second.arrangement.places.at(resource).copy)
    device_.transfer->run([&](VkCommandBuffer commands) { share({written, extentOf(*written)}, commands); });
}

void Memory::share(const Write& write, VkCommandBuffer commands) {
  Home& home = homes_.at(keyOf(*write.resource));
  const auto [list, own] = home.arrangement.places.at(write.resource->id).copy.value_or(std::pair<size_t, size_t>());
  const Arrangement::Copy& source = home.arrangement.copies[list][own];
  // The buffer that can reach a copy, and where that has a byte of the program's allocation.
  const auto locate = [&](const Arrangement::Copy& copy, uint64_t offset) -> std::pair<VkBuffer, uint64_t> {
    if (home.arrangement.regions[copy.start.region].dedicated) return {};
    const MemoryPool::Lease& lease = leaseOf(home, copy.start.region, *write.resource);
    return {lease.block->whole, lease.range.offset + copy.start.offset + (offset - copy.bytes.offset)};
  };
  device::fullBarrier(device_.vk, commands);
  for (const Arrangement::Copy& target : home.arrangement.copies[list]) {
    const state::Range common = state::intersection(state::intersection(write.bytes, source.bytes), target.bytes);
    if (&target == &source || !common.size) continue;
    const auto [from, fromOffset] = locate(source, common.offset);
    const auto [to, toOffset] = locate(target, common.offset);
    const VkBufferCopy region{fromOffset, toOffset, common.size};
    if (from && to) {
      device_.vk.call<api::CmdCopyBuffer>(commands, from, to, 1U, &region);
    } else {
      warnings_.insert(
          text("{} shared memory in the capture, and cannot on this device.", model_.nameOf(write.resource->id)));
    }
  }
  device::fullBarrier(device_.vk, commands);
}

}  // namespace vkscope::engine
