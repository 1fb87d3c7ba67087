#include <algorithm>

#include "plugins/insights/memory/holdings.h"

namespace vkscope::plugins::insights {
namespace {

using model::Allocation;

constexpr uint64_t kTinyBytes = 256 * kKiB;
constexpr size_t kManyAllocations = 32;
// The least that any driver gives an allocation.
constexpr uint64_t kPageBytes = 4 * kKiB;

// The most that exist at one time.
std::vector<const Allocation*> atPeak(std::vector<const Allocation*> allocations) {
  std::map<NodeIndex, int64_t> changes;
  for (const Allocation* each : allocations) {
    ++changes[each->existence.from];
    --changes[each->existence.until];
  }
  int64_t count = 0;
  int64_t most = 0;
  NodeIndex peak = kRoot;
  for (const auto& [node, change] : changes) {
    count += change;
    if (count > most) peak = node;
    most = std::max(most, count);
  }
  std::erase_if(allocations,
                [&](const Allocation* each) { return peak < each->existence.from || peak >= each->existence.until; });
  return allocations;
}

void checkTinyAllocations(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  for (const model::CapturedDevice& device : model.devices()) {
    std::vector<const Allocation*> tiny;
    for (const auto& [id, allocation] : analysis.memory().allocations()) {
      const bool mustBeAlone = allocation.dedicated || allocation.imported || allocation.exported ||
                               allocation.kind == model::MemoryKind::Transient;
      if (allocation.bytes < kTinyBytes && !mustBeAlone && api::firstHandleOf(model.find(id)->creation) == device.id)
        tiny.push_back(&allocation);
    }
    tiny = atPeak(std::move(tiny));
    if (tiny.size() < kManyAllocations) continue;

    uint64_t bytes = 0;
    uint64_t padding = 0;
    for (const Allocation* each : tiny) {
      bytes += each->bytes;
      padding += alignUp(each->bytes, kPageBytes) - each->bytes;
    }
    const uint64_t limit = device.description->pProperties->limits.maxMemoryAllocationCount;
    Finding finding{
        .node = tiny[0]->existence.from,
        .resource = tiny[0]->id,
        .message = text("{} allocations of under {} exist at once, and hold {} in all. The first is {}.",
                        grouped(tiny.size()), humanBytes(kTinyBytes), humanBytes(bytes), mention(model, tiny[0]->id)),
        .severity = Severity::Note,
        .savedBytes = padding,
        .estimated = true,
        .count = tiny.size(),
        .fold = Fold::SameKey};
    if (tiny.size() * 4 >= limit) {
      finding.message += text(" The device allows {} allocations.", grouped(limit));
      finding.severity = Severity::Warning;
    }
    findings.add(std::move(finding));
  }
}

}  // namespace

extern const Rule kTinyAllocations{
    .id = "tiny-allocations",
    .category = Category::Memory,
    .problem =
        "32 or more allocations of under 256 KiB exist at once, beside dedicated and shared ones. Each takes whole "
        "pages and a call into the kernel. This is a note until they are a quarter of maxMemoryAllocationCount.",
    .advice = "Allocate large blocks and bind many resources to each, as the Vulkan Memory Allocator does.",
    .check = checkTinyAllocations,
};

}  // namespace vkscope::plugins::insights
