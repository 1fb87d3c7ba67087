#include "replay/model/memory.h"

#include <unordered_set>

#include "replay/api/structures.h"

namespace vkscope::model {
namespace {

using api::findChained;
using api::idOf;

MemoryKind kindOf(VkMemoryPropertyFlags properties) {
  if (properties & VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT) return MemoryKind::Transient;
  if (properties & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) return MemoryKind::HostVisible;
  return properties & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT ? MemoryKind::DeviceLocal : MemoryKind::Other;
}

void readChain(const void* chain, Allocation& allocation) {
  const auto* dedicated =
      findChained<VkMemoryDedicatedAllocateInfo>(chain, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
  const auto* file = findChained<VkImportMemoryFdInfoKHR>(chain, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
  const auto* host =
      findChained<VkImportMemoryHostPointerInfoEXT>(chain, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
  const auto* exported = findChained<VkExportMemoryAllocateInfo>(chain, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
  const bool fromHost = host && VkFlags{host->handleType} != 0;
  allocation.dedicated = dedicated && (dedicated->image || dedicated->buffer);
  allocation.imported = fromHost || (file && VkFlags{file->handleType} != 0);
  allocation.exported = exported && exported->handleTypes;
  if (fromHost) allocation.mapped.add({0, allocation.bytes});
}

void findGapsAndOverlaps(Allocation& allocation) {
  std::ranges::stable_sort(allocation.tenants, {}, [](const Allocation::Tenant& each) { return each.range.offset; });
  state::RangeSet taken;
  state::RangeSet shared;
  for (const Allocation::Tenant& tenant : allocation.tenants) {
    for (const state::Range again : taken.inside(tenant.range)) shared.add(again);
    taken.add(tenant.range);
  }
  allocation.gaps = taken.missing({0, allocation.bytes});
  allocation.overlaps = shared.inside();
}

// The host can make nothing of an optimal image's bytes, even where its block is mapped.
bool isLinear(const Resource& resource) { return resource.buffer || resource.image->tiling != VK_IMAGE_TILING_OPTIMAL; }

}  // namespace

class MemoryAccount::Builder {
 public:
  Builder(const Model& model, MemoryAccount& account) : model_(model), account_(account) {}

  void build() {
    for (const api::Record& event : model_.memoryEvents()) readEvent(event);
    for (const auto& [id, object] : model_.objects())
      if (const auto* call = object.creation.get<api::AllocateMemory>(); call && !gone_.contains(id))
        addAllocation(id, *call);
    for (NodeIndex node = kRoot + 1; node < model_.tree().size(); ++node) readCall(node);
    for (const api::Record& event : model_.memoryEvents())
      if (const auto* mapping = event.get<api::TraceMapping>()) map(mapping->memory, mapping->range, true);
    for (const Step& step : model_.steps()) readHostWrite(step.record);

    for (const Resource& resource : model_.resources())
      if (!gone_.contains(resource.id)) account_.residents_.push_back(residentOf(resource));
    for (const Resident& resident : account_.residents_)
      for (const Place& place : resident.places)
        if (Allocation* allocation = find(place.space)) allocation->tenants.push_back({&resident, place.range});
    for (auto& [id, allocation] : account_.allocations_) findGapsAndOverlaps(allocation);
    shareOutBytes();
  }

 private:
  Allocation* find(Id id) {
    const auto found = account_.allocations_.find(id);
    return found == account_.allocations_.end() ? nullptr : &found->second;
  }

  void readEvent(const api::Record& event) {
    if (const auto* begin = event.get<api::TraceBegin>()) {
      account_.firstFrame_ = begin->firstFrame;
      fromFirstSubmit_ = begin->firstSubmit == 1;
    } else if (const auto* device = event.get<api::TraceDevice>()) {
      properties_[idOf(device->device)] = device->pMemory;
    } else if (const auto* use = event.get<api::TraceEarlierUse>()) {
      earlierFrames_[use->resource] = use->frame;
    } else if (const auto* gone = event.get<api::TraceGone>()) {
      gone_.insert(gone->object);
    } else if (const auto* plane = event.get<api::TracePlanePlacement>()) {
      // Each binding of a plane repeats those before it.
      planes_[idOf(plane->image)][{idOf(plane->memory), plane->range.offset}] = plane->range.size;
    }
  }

  void addAllocation(Id id, const api::AllocateMemory& call) {
    Allocation& allocation = account_.allocations_[id];
    allocation.id = id;
    allocation.bytes = call.pAllocateInfo->allocationSize;
    allocation.memoryType = call.pAllocateInfo->memoryTypeIndex;
    const VkPhysicalDeviceMemoryProperties* device = properties_[idOf(call.device)];
    if (device && allocation.memoryType < VK_MAX_MEMORY_TYPES) {
      allocation.heap = device->memoryTypes[allocation.memoryType].heapIndex;
      allocation.properties = device->memoryTypes[allocation.memoryType].propertyFlags;
    }
    allocation.kind = kindOf(allocation.properties);
    allocation.mappingKnown = !(allocation.properties & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
    readChain(call.pAllocateInfo->pNext, allocation);
  }

  void map(VkDeviceMemory memory, state::Range range, bool isAllBefore = false) {
    Allocation* allocation = find(idOf(memory));
    if (!allocation) return;
    allocation->mapped.add(state::intersection(range, {0, allocation->bytes}));
    allocation->mappingKnown |= isAllBefore;
  }

  void readCall(NodeIndex node) {
    const api::Record& call = model_.tree()[node].call;
    if (call.get<api::AllocateMemory>()) {
      if (Allocation* allocation = find(api::outputsOf(call).handles[0])) {
        allocation->existence.from = node;
        allocation->mappingKnown = true;
      }
    } else if (const auto* freed = call.get<api::FreeMemory>()) {
      if (Allocation* allocation = find(idOf(freed->memory))) allocation->existence.until = node;
    } else if (const auto* mapping = call.get<api::MapMemory>()) {
      map(mapping->memory, {mapping->offset, mapping->size});
    } else if (call.get<api::CreateSwapchainKHR>()) {
      swapchains_[api::outputsOf(call).handles[0]].from = node;
    } else if (const auto* destroyed = call.get<api::DestroySwapchainKHR>()) {
      swapchains_[idOf(destroyed->swapchain)].until = node;
    }
#ifdef VK_KHR_map_memory2
    if (const auto* mapping = call.get<api::MapMemory2KHR>())
      map(mapping->pMemoryMapInfo->memory, {mapping->pMemoryMapInfo->offset, mapping->pMemoryMapInfo->size});
#endif
  }

  void readHostWrite(const api::Record& record) {
    const auto* bytes = record.get<api::TraceBufferContents>();
    const auto* texels = record.get<api::TraceImageContents>();
    if ((bytes && bytes->cause == api::TRACE_CAUSE_HOST_WRITE) ||
        (texels && texels->cause == api::TRACE_CAUSE_HOST_WRITE))
      writtenByHost_.insert(subjectOf(record));
  }

  std::vector<Place> placesOf(const Resource& resource) {
    std::vector<Place> places;
    if (const auto planes = planes_.find(resource.id); planes != planes_.end()) {
      for (const auto& [start, size] : planes->second) places.push_back({start.first, {start.second, size}});
    } else if (resource.bytes) {
      places.push_back({resource.memory ? resource.memory : resource.id, {resource.offset, resource.bytes}});
    }
    std::erase_if(places, [&](const Place& place) { return gone_.contains(place.space); });
    return places;
  }

  // The layer numbers a swapchain's images straight after it.
  Existence existenceOfSwapchainImage(Id id) const {
    while (model_.findResource(id) && model_.findResource(id)->swapchain) --id;
    const auto found = swapchains_.find(id);
    return found == swapchains_.end() ? Existence{} : found->second;
  }

  Resident residentOf(const Resource& resource) {
    Resident resident{.resource = &resource, .places = placesOf(resource), .external = resource.swapchain};
    resident.existence = {resource.created, resource.destroyed == kRoot ? Existence::kForGood : resource.destroyed};
    if (resource.swapchain) {
      resident.kind = MemoryKind::Swapchain;
      resident.existence = existenceOfSwapchainImage(resource.id);
    }
    for (const Place& place : resident.places) {
      resident.bytes += place.range.size;
      const Allocation* allocation = find(place.space);
      if (!allocation) continue;
      resident.kind = allocation->kind;
      resident.external |= allocation->imported || allocation->exported;
      resident.existence.until = std::min(resident.existence.until, allocation->existence.until);
      if (!isLinear(resource)) continue;
      if (!allocation->mapped.inside(place.range).empty()) {
        resident.cpuAccess = CpuAccess::Mapped;
      } else if (allocation->properties & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) {
        resident.cpuAccess =
            std::max(resident.cpuAccess, allocation->mappingKnown ? CpuAccess::Mappable : CpuAccess::Unknown);
      }
    }
    if (writtenByHost_.contains(resource.id)) resident.cpuAccess = CpuAccess::Written;

    if (const auto earlier = earlierFrames_.find(resource.id); earlier != earlierFrames_.end()) {
      resident.earlierFrame = earlier->second;
    } else if (fromFirstSubmit_ || resident.existence.from != kRoot) {
      resident.earlierFrame = 0;
    }
    return resident;
  }

  void shareOutBytes() {
    std::vector<Resident*> claimants;
    claimants.reserve(account_.residents_.size());
    for (Resident& resident : account_.residents_) claimants.push_back(&resident);
    std::ranges::stable_sort(claimants, std::greater(),
                             [](const Resident* each) { return std::pair(each->resource->used, each->bytes); });
    Footprint claimed;
    for (Resident* resident : claimants) {
      const uint64_t before = claimed.bytes();
      claimed.add(*resident);
      resident->countedBytes = claimed.bytes() - before;
    }
    for (Resident* resident : claimants) {
      const uint64_t all = claimed.bytes();
      claimed.remove(*resident);
      resident->shares = all - claimed.bytes() < resident->bytes;
      claimed.add(*resident);
    }
  }

  const Model& model_;
  MemoryAccount& account_;
  bool fromFirstSubmit_ = false;
  std::unordered_map<Id, const VkPhysicalDeviceMemoryProperties*> properties_;  // Of each device.
  std::unordered_map<Id, uint32_t> earlierFrames_;
  std::unordered_map<Id, std::map<std::pair<Id, uint64_t>, uint64_t>> planes_;  // Sizes, by memory and offset.
  std::unordered_map<Id, Existence> swapchains_;
  std::unordered_set<Id> gone_;
  std::unordered_set<Id> writtenByHost_;
};

MemoryAccount::MemoryAccount(const Model& model) { Builder(model, *this).build(); }

const Allocation* MemoryAccount::findAllocation(Id id) const {
  const auto found = allocations_.find(id);
  return found == allocations_.end() ? nullptr : &found->second;
}

MemoryTotals MemoryAccount::totals() const {
  MemoryTotals totals;
  for (const Resident& resident : residents_) {
    const auto addTo = [&](MemoryTotal& total) { total = {total.count + 1, total.bytes + resident.countedBytes}; };
    switch (resident.resource->type) {
      case Resource::Type::Buffer: addTo(totals.buffers); break;
      case Resource::Type::Texture: addTo(totals.textures); break;
      case Resource::Type::Attachment: addTo(totals.attachments); break;
    }
    addTo(totals.all);
    if (!resident.resource->used) addTo(totals.unused);
  }
  return totals;
}

uint64_t MemoryAccount::peakAllocated() const {
  std::map<NodeIndex, uint64_t> changes;  // A fall wraps around.
  for (const auto& [id, allocation] : allocations_) {
    changes[allocation.existence.from] += allocation.bytes;
    changes[allocation.existence.until] -= allocation.bytes;
  }
  uint64_t allocated = 0;
  uint64_t peak = 0;
  for (const auto& [node, change] : changes) {
    allocated += change;
    peak = std::max(peak, allocated);
  }
  return peak;
}

Footprint::Depths::iterator Footprint::splitAt(Id space, uint64_t offset) {
  const auto next = depths_.upper_bound({space, offset});
  return depths_.try_emplace(next, {space, offset}, next == depths_.begin() ? 0 : std::prev(next)->second);
}

void Footprint::change(const Resident& resident, int by) {
  for (const Place& place : resident.places) {
    const auto end = splitAt(place.space, state::endOf(place.range));
    for (auto stretch = splitAt(place.space, place.range.offset); stretch != end; ++stretch) {
      const uint64_t size = std::next(stretch)->first.second - stretch->first.second;
      if (stretch->second == 0) bytes_ += size;
      stretch->second += by;
      if (stretch->second == 0) bytes_ -= size;
    }
  }
}

}  // namespace vkscope::model
