#include <algorithm>

#include "plugins/insights/memory/holdings.h"

namespace vkscope::plugins::insights {
namespace {

using model::CpuAccess;
using state::Use;

constexpr uint64_t kLeastMisplacedBytes = 64 * kKiB;

// Allocators fall back to the system's memory well before the device's is full.
constexpr uint64_t kFullPercent = 80;

// Of its largest heap. Zero for a device whose memory is the system's, whatever its types say.
uint64_t ownMemoryOf(const api::TraceDevice* device) {
  if (!device || device->pProperties->deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) return 0;
  uint64_t largest = 0;
  for (uint32_t i = 0; i < std::min<uint32_t>(device->pMemory->memoryHeapCount, VK_MAX_MEMORY_HEAPS); ++i)
    if (const VkMemoryHeap& heap = device->pMemory->memoryHeaps[i]; heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
      largest = std::max(largest, heap.size);
  return largest;
}

// Staging belongs where the host can reach it, even in a trace that does not see the host do so.
bool isMoreThanStaging(const model::PlacedAccess& access) {
  const Use use = access.how.use;
  return access.how.stages && use != Use::Transfer && use != Use::Query && use != Use::Restore && !access.how.unproven;
}

void checkNotDeviceLocal(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  const Holdings& holdings = analysis.derived<Holdings>();
  const uint64_t allocated = analysis.memory().peakAllocated();
  HeldFindings held(model);
  for (const model::Lifetime& lifetime : holdings.lifetimes().resources) {
    const model::Resident& resident = *lifetime.resident;
    if (resident.bytes < kLeastMisplacedBytes || resident.external) continue;
    const model::Allocation* allocation = analysis.memory().findAllocation(resident.places[0].space);
    if (!allocation || (allocation->properties & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)) continue;
    if (mayBeMapped(resident)) continue;
    if (allocated >= ownMemoryOf(holdings.describe(resident.resource->device)) / 100 * kFullPercent) continue;
    if (std::ranges::none_of(holdings.accessesOf(resident), isMoreThanStaging)) continue;

    const bool sure = resident.cpuAccess == CpuAccess::None || holdings.seesWholeLife(allocation->existence);
    Finding finding{
        .node = holdings.firstNodeOf(lifetime),
        .message = text("{} ({}) is in memory type {}, which is not device-local, and {}.",
                        mention(model, resident.resource->id), humanBytes(resident.bytes), allocation->memoryType,
                        sure ? "only the GPU touches it" : "the program does not map it in this trace"),
        .assumesRepeat = !sure};
    if (!sure) finding.severity = Severity::Note;
    held.add(resident, std::move(finding));
  }
  held.moveTo(findings);
}

}  // namespace

extern const Rule kNotDeviceLocal{
    .id = "not-device-local",
    .category = Category::Memory,
    .gpus = Gpus::Discrete,
    .problem =
        "Shaders or draws use a resource of 64 KiB or more across the bus, though the program never maps it and its "
        "allocations take under 80% of the device's memory. In part of a run this is a note, if it could be mapped.",
    .advice = "Bind it to memory with VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT.",
    .check = checkNotDeviceLocal,
};

}  // namespace vkscope::plugins::insights
