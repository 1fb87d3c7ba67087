#include <algorithm>

#include "plugins/insights/memory/holdings.h"
#include "replay/base/error.h"

namespace vkscope::plugins::insights {
namespace {

using model::Allocation;

constexpr uint64_t kLeastEmptyBytes = 8 * kMiB;

// Where no resource is ever bound.
uint64_t emptyBytesOf(const Allocation& allocation) {
  uint64_t bytes = 0;
  for (const state::Range gap : allocation.gaps) bytes += gap.size;
  return bytes;
}

bool isMostlyEmpty(const Allocation& allocation) { return emptyBytesOf(allocation) > allocation.bytes / 4 * 3; }

bool isSparse(const model::Resource& resource) {
  return resource.image ? resource.image->flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT
                        : resource.buffer->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT;
}

// An allocator that has filled a block must begin another, which VMA makes twice as large.
std::set<Id> roomToGrow(const std::map<Id, Allocation>& allocations) {
  std::set<Id> spare;
  std::map<uint32_t, const Allocation*> filled;  // By memory type: a full block that none has yet followed.
  for (const auto& [id, allocation] : allocations) {
    if (allocation.dedicated || allocation.bytes < kLeastEmptyBytes / 2) continue;
    const Allocation*& before = filled[allocation.memoryType];
    if (!isMostlyEmpty(allocation)) {
      if (allocation.tenants.size() > 1) before = &allocation;
    } else if (before && allocation.bytes <= before->bytes * 2 && coexist(allocation.existence, before->existence)) {
      spare.insert(id);
      before = nullptr;
    }
  }
  return spare;
}

void checkMostlyEmptyAllocation(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  if (std::ranges::any_of(model.resources(), isSparse))
    fail(ErrorCode::Unsupported, "the trace does not say which memory its sparse resources take");
  const Holdings& holdings = analysis.derived<Holdings>();
  const std::set<Id> spare = roomToGrow(analysis.memory().allocations());
  HeldFindings held(model);
  for (const auto& [id, allocation] : analysis.memory().allocations()) {
    if (allocation.bytes < kLeastEmptyBytes || !isMostlyEmpty(allocation) || spare.contains(id)) continue;
    if (allocation.imported || allocation.exported || allocation.kind == model::MemoryKind::Transient) continue;
    // A few submits, or a block that has only just been allocated, say nothing of how full it gets.
    const bool wholeLife = holdings.seesWholeLife(allocation.existence);
    const bool isNew = allocation.existence.from != kRoot && analysis.memory().firstFrame() > 1;
    if (!wholeLife && (model.counts().frames == 0 || isNew)) continue;

    const uint64_t empty = emptyBytesOf(allocation);
    const std::string taken = empty == allocation.bytes
                                  ? "No resource is bound to"
                                  : text("Resources take only {} of", humanBytes(allocation.bytes - empty));
    held.add(allocation,
             {.node = allocation.existence.from,
              .message = text("{} {}, an allocation of {}.", taken, mention(model, id), humanBytes(allocation.bytes)),
              .savedBytes = empty,
              .assumesRepeat = !wholeLife});
  }
  held.moveTo(findings);
}

}  // namespace

extern const Rule kMostlyEmptyAllocation{
    .id = "mostly-empty-allocation",
    .category = Category::Memory,
    .severity = Severity::Note,
    .problem =
        "Over three quarters of an allocation of 8 MiB or more never holds a resource. The one block that follows a "
        "full block is room to grow, and is not reported.",
    .advice = "Allocate what is needed, give the allocator a smaller block size, or defragment and free the block.",
    .check = checkMostlyEmptyAllocation,
};

}  // namespace vkscope::plugins::insights
