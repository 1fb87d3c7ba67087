// Shows the memory types, sizes and alignments of a discrete GPU, all on the driver's first type.

#include <algorithm>
#include <array>

#include "replay/state/ranges.h"
#include "tests/layer/layer.h"

namespace vkscope::gpu_like {
namespace {

using state::Range;

constexpr std::array<VkMemoryType, 4> kTypes{{
    {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
    {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
    {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 1},
    {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 1},
}};
constexpr uint32_t kTypesOfLinear = 0b1111;
constexpr uint32_t kTypesOfOptimal = 0b0010;
constexpr uint32_t kNonCoherent = 2;
constexpr uint64_t kAtom = 256;

struct Allocation {
  VkDevice device;
  uint32_t type;
  uint64_t size;
  std::optional<Range> window;
  // Of memory that is not coherent: the device's bytes, the host's, and the host's as last flushed or invalidated.
  uint8_t* real = nullptr;
  Bytes storage;
  uint8_t* cache = nullptr;
  Bytes clean;
};

struct Resource {
  VkDevice device;
  bool optimal;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  Range place{};
};

struct Memories {
  std::map<VkDeviceMemory, Allocation> allocations;
  std::map<const void*, Resource> resources;
};

Memories& memories() {
  static auto* memories = new Memories;
  return *memories;
}

uint64_t granularity() { return layer().settings.alignment * 4; }

// An optimal image also gets room for what a GPU keeps beside its texels.
void enlarge(VkMemoryRequirements& needs, bool optimal) {
  needs.alignment = std::max(needs.alignment, layer().settings.alignment);
  needs.size = alignUp(needs.size, needs.alignment) + (optimal ? needs.alignment : 0);
  needs.memoryTypeBits = optimal ? kTypesOfOptimal : kTypesOfLinear;
}

bool isOptimal(const void* handle) {
  const std::lock_guard lock(layer().mutex);
  const auto found = memories().resources.find(handle);
  return found != memories().resources.end() && found->second.optimal;
}
bool isOptimal(const VkBufferCreateInfo&) { return false; }
bool isOptimal(const VkImageCreateInfo& info) { return info.tiling != VK_IMAGE_TILING_LINEAR; }
bool isOptimal(const VkBufferMemoryRequirementsInfo2&) { return false; }
bool isOptimal(const VkImageMemoryRequirementsInfo2& info) { return isOptimal(info.image); }
bool isOptimal(const VkDeviceBufferMemoryRequirements&) { return false; }
bool isOptimal(const VkDeviceImageMemoryRequirements& info) { return isOptimal(*info.pCreateInfo); }

template <class Call, class Handle>
void getNeeds(VkDevice device, Handle handle, VkMemoryRequirements* needs) {
  nextOf(device).call<Call>(device, handle, needs);
  enlarge(*needs, isOptimal(handle));
}

template <class Call, class Info>
void getNeeds2(VkDevice device, const Info* info, VkMemoryRequirements2* needs) {
  nextOf(device).call<Call>(device, info, needs);
  enlarge(needs->memoryRequirements, isOptimal(*info));
}

void showTypes(VkPhysicalDeviceMemoryProperties& memory) {
  const VkDeviceSize size = memory.memoryHeaps[0].size;
  memory = {.memoryTypeCount = kTypes.size(),
            .memoryHeapCount = 2,
            .memoryHeaps = {{size, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {size, 0}}};
  std::ranges::copy(kTypes, memory.memoryTypes);
  if (layer().settings.quirks.contains("writeback"))
    memory.memoryTypes[kNonCoherent].propertyFlags |= VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
}

void showLimits(VkPhysicalDeviceProperties& properties) {
  properties.limits.maxMemoryAllocationCount = layer().settings.allocations;
  properties.limits.bufferImageGranularity = granularity();
  properties.limits.nonCoherentAtomSize = kAtom;
}

template <class Call, class Info, class Handle>
VkResult create(VkDevice device, const Info* info, const VkAllocationCallbacks* allocator, Handle* handle) {
  Info real = *info;
  real.sharingMode = VK_SHARING_MODE_EXCLUSIVE;
  const VkResult result = nextOf(device).call<Call>(device, &real, allocator, handle);
  const std::lock_guard lock(layer().mutex);
  if (result == VK_SUCCESS) memories().resources[*handle] = {device, isOptimal(*info)};
  return result;
}

template <class Call, class Handle>
void destroy(VkDevice device, Handle handle, const VkAllocationCallbacks* allocator) {
  const std::lock_guard lock(layer().mutex);
  memories().resources.erase(handle);
  nextOf(device).call<Call>(device, handle, allocator);
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                  VkDeviceMemory* handle) {
  const std::lock_guard lock(layer().mutex);
  if (info->memoryTypeIndex >= kTypes.size()) return refuse(text("there is no memory type {}", info->memoryTypeIndex));
  if (memories().allocations.size() >= layer().settings.allocations)
    return refuse(text("the device allows only {} allocations", layer().settings.allocations));
  VkMemoryAllocateInfo real = *info;
  real.memoryTypeIndex = 0;
  const VkResult result = nextOf(device).call<api::AllocateMemory>(device, &real, allocator, handle);
  if (result != VK_SUCCESS) return result;
  Allocation& made = memories().allocations[*handle] = {device, info->memoryTypeIndex, info->allocationSize};
  if (made.type != kNonCoherent) return result;

  nextOf(device).call<api::MapMemory>(device, *handle, 0U, VK_WHOLE_SIZE, 0U, reinterpret_cast<void**>(&made.real));
  made.clean.assign(made.real, made.real + made.size);
  made.storage.resize(made.size + kAtom);
  made.cache = &made.storage[kAtom - (reinterpret_cast<uintptr_t>(made.storage.data()) % kAtom)];
  std::ranges::copy(made.clean, made.cache);
  return result;
}

void freeMemory(VkDevice device, VkDeviceMemory handle, const VkAllocationCallbacks* allocator) {
  const std::lock_guard lock(layer().mutex);
  memories().allocations.erase(handle);
  for (auto& [key, resource] : memories().resources)
    if (resource.memory == handle) resource.memory = VK_NULL_HANDLE;
  nextOf(device).call<api::FreeMemory>(device, handle, allocator);
}

VkResult map(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset, VkDeviceSize size, VkMemoryMapFlags flags,
             void** pointer) {
  const std::lock_guard lock(layer().mutex);
  Allocation& memory = memories().allocations.at(handle);
  if (!(kTypes[memory.type].propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT))
    return refuse("memory that only the device can see was mapped");
  if (memory.window) return refuse("memory was mapped twice");
  memory.window = state::intersection({0, memory.size}, {offset, size});
  if (!memory.cache) return nextOf(device).call<api::MapMemory>(device, handle, offset, size, flags, pointer);
  *pointer = memory.cache + offset;
  return VK_SUCCESS;
}

void unmap(VkDevice device, VkDeviceMemory handle) {
  const std::lock_guard lock(layer().mutex);
  Allocation& memory = memories().allocations.at(handle);
  memory.window.reset();
  if (!memory.cache) nextOf(device).call<api::UnmapMemory>(device, handle);
}

// As in a cache, a flush writes back each whole line that the host has changed, and an invalidation drops them.
void synchroniseLines(Allocation& memory, uint64_t start, uint64_t end, bool flush) {
  for (uint64_t line = start; memory.cache && line < end; line += kAtom) {
    const uint64_t size = std::min(kAtom, end - line);
    if (!flush) {
      std::memcpy(memory.cache + line, memory.real + line, size);
    } else if (std::memcmp(memory.cache + line, &memory.clean[line], size) != 0) {
      std::memcpy(memory.real + line, memory.cache + line, size);
    }
    std::memcpy(&memory.clean[line], memory.cache + line, size);
  }
}

template <bool kFlush>
VkResult synchronise(VkDevice, uint32_t count, const VkMappedMemoryRange* ranges) {
  const std::lock_guard lock(layer().mutex);
  for (const VkMappedMemoryRange& given : api::items(ranges, count)) {
    Allocation& memory = memories().allocations.at(given.memory);
    if (!memory.window) return refuse("memory that is not mapped was flushed or invalidated");
    const uint64_t end = given.size == VK_WHOLE_SIZE ? state::endOf(*memory.window) : given.offset + given.size;
    if (given.offset < memory.window->offset || end > state::endOf(*memory.window) || given.offset % kAtom ||
        (end % kAtom && end != memory.size))
      return refuse(text("bytes {} to {} are not whole atoms of the mapping", given.offset, end));
    synchroniseLines(memory, given.offset, end, kFlush);
  }
  return VK_SUCCESS;
}

Range pagesOf(Range bytes) {
  const uint64_t start = bytes.offset / granularity() * granularity();
  return {start, alignUp(state::endOf(bytes), granularity()) - start};
}

template <class Ask, class Handle>
VkResult place(VkDevice device, Handle handle, VkDeviceMemory memory, uint64_t offset) {
  if (!memory) return VK_SUCCESS;
  VkMemoryRequirements needs{};
  getNeeds<Ask>(device, handle, &needs);
  const std::lock_guard lock(layer().mutex);
  const Allocation& allocation = memories().allocations.at(memory);
  if (offset % needs.alignment) return refuse(text("offset {} is no multiple of {}", offset, needs.alignment));
  if (!(needs.memoryTypeBits >> allocation.type & 1))
    return refuse(text("memory type {} does not suit the resource", allocation.type));
  if (offset + needs.size > allocation.size)
    return refuse(text("{} bytes at {} do not fit in {}", needs.size, offset, allocation.size));

  Resource& placed = memories().resources.at(handle);
  const Range bytes{offset, needs.size};
  for (const auto& [key, other] : memories().resources)
    if (other.memory == memory && other.optimal != placed.optimal && !state::intersection(other.place, bytes).size &&
        state::intersection(pagesOf(other.place), pagesOf(bytes)).size)
      return refuse(text("a linear and an optimal resource are neighbours on a page of {} bytes", granularity()));
  placed.memory = memory;
  placed.place = bytes;
  return VK_SUCCESS;
}

template <class Call, class Ask, class Handle>
VkResult bind(VkDevice device, Handle handle, VkDeviceMemory memory, VkDeviceSize offset) {
  const VkResult result = place<Ask>(device, handle, memory, offset);
  return result == VK_SUCCESS ? nextOf(device).call<Call>(device, handle, memory, offset) : result;
}

template <class Call, class Ask, auto kHandle, class Info>
VkResult bind2(VkDevice device, uint32_t count, const Info* infos) {
  for (const Info& info : api::items(infos, count))
    if (const VkResult result = place<Ask>(device, info.*kHandle, info.memory, info.memoryOffset)) return result;
  return nextOf(device).call<Call>(device, count, infos);
}

}  // namespace

void writeBackCaches(bool invalidate) {
  for (auto& [handle, memory] : memories().allocations) {
    synchroniseLines(memory, 0, memory.size, true);
    if (invalidate) synchroniseLines(memory, 0, memory.size, false);
  }
}

void dropMemory(VkDevice device) {
  const auto isOnDevice = [&](const auto& entry) { return entry.second.device == device; };
  std::erase_if(memories().allocations, isOnDevice);
  std::erase_if(memories().resources, isOnDevice);
}

void addMemoryHooks(Hooks& hooks) {
  using namespace api;
  hook<GetPhysicalDeviceMemoryProperties>(hooks, [](VkPhysicalDevice physical, auto* memory) {
    layer().instance.call<GetPhysicalDeviceMemoryProperties>(physical, memory);
    showTypes(*memory);
  });
  hook<GetPhysicalDeviceMemoryProperties2>(hooks, [](VkPhysicalDevice physical, auto* memory) {
    layer().instance.call<GetPhysicalDeviceMemoryProperties2>(physical, memory);
    showTypes(memory->memoryProperties);
  });
  hook<GetPhysicalDeviceProperties>(hooks, [](VkPhysicalDevice physical, auto* properties) {
    layer().instance.call<GetPhysicalDeviceProperties>(physical, properties);
    showLimits(*properties);
  });
  hook<GetPhysicalDeviceProperties2>(hooks, [](VkPhysicalDevice physical, auto* properties) {
    layer().instance.call<GetPhysicalDeviceProperties2>(physical, properties);
    showLimits(properties->properties);
  });
  hook<CreateBuffer>(hooks, create<CreateBuffer>);
  hook<CreateImage>(hooks, create<CreateImage>);
  hook<DestroyBuffer>(hooks, destroy<DestroyBuffer>);
  hook<DestroyImage>(hooks, destroy<DestroyImage>);
  hook<GetBufferMemoryRequirements>(hooks, getNeeds<GetBufferMemoryRequirements>);
  hook<GetImageMemoryRequirements>(hooks, getNeeds<GetImageMemoryRequirements>);
  hook<GetBufferMemoryRequirements2>(hooks, getNeeds2<GetBufferMemoryRequirements2>);
  hook<GetImageMemoryRequirements2>(hooks, getNeeds2<GetImageMemoryRequirements2>);
  hook<GetDeviceBufferMemoryRequirements>(hooks, getNeeds2<GetDeviceBufferMemoryRequirements>);
  hook<GetDeviceImageMemoryRequirements>(hooks, getNeeds2<GetDeviceImageMemoryRequirements>);
  hook<AllocateMemory>(hooks, allocate);
  hook<FreeMemory>(hooks, freeMemory);
  hook<MapMemory>(hooks, map);
  hook<UnmapMemory>(hooks, unmap);
  hook<FlushMappedMemoryRanges>(hooks, synchronise<true>);
  hook<InvalidateMappedMemoryRanges>(hooks, synchronise<false>);
  hook<BindBufferMemory>(hooks, bind<BindBufferMemory, GetBufferMemoryRequirements>);
  hook<BindImageMemory>(hooks, bind<BindImageMemory, GetImageMemoryRequirements>);
  hook<BindBufferMemory2>(hooks,
                          bind2<BindBufferMemory2, GetBufferMemoryRequirements, &VkBindBufferMemoryInfo::buffer>);
  hook<BindImageMemory2>(hooks, bind2<BindImageMemory2, GetImageMemoryRequirements, &VkBindImageMemoryInfo::image>);
#ifdef VK_KHR_map_memory2
  hook<MapMemory2KHR>(hooks, [](VkDevice device, const VkMemoryMapInfoKHR* info, void** pointer) {
    return map(device, info->memory, info->offset, info->size, info->flags, pointer);
  });
  hook<UnmapMemory2KHR>(hooks, [](VkDevice device, const VkMemoryUnmapInfoKHR* info) {
    unmap(device, info->memory);
    return VK_SUCCESS;
  });
#endif
}

}  // namespace vkscope::gpu_like
