#include "plugins/memory/allocations.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "plugins/memory/selection.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins {
namespace {

using Kept = std::unordered_set<const Inventory::Item*>;

// Those that rank highest, in the order that they had. Of equals, the first.
template <class T, class Rank>
std::vector<T> highest(const std::vector<T>& all, uint64_t most, Rank rank) {
  if (all.size() <= most) return all;
  std::vector<std::pair<decltype(rank(all[0])), size_t>> ranked;
  ranked.reserve(all.size());
  for (const T& each : all) ranked.emplace_back(rank(each), all.size() - ranked.size());
  std::ranges::nth_element(ranked, ranked.begin() + static_cast<ptrdiff_t>(most), std::greater());
  ranked.resize(most);
  std::ranges::sort(ranked, std::greater(), [](const auto& each) { return each.second; });
  std::vector<T> chosen;
  chosen.reserve(most);
  for (const auto& [itsRank, fromEnd] : ranked) chosen.push_back(all[all.size() - fromEnd]);
  return chosen;
}

std::vector<protocol::MemoryRange> largestRanges(const std::vector<state::Range>& all, uint64_t most) {
  std::vector<protocol::MemoryRange> ranges;
  for (const state::Range range : highest(all, most, [](state::Range each) { return each.size; }))
    ranges.push_back({range.offset, range.size});
  return ranges;
}

// Gives ranges, which come by offset, each the lowest lane in which it overlaps no other.
class Lanes {
 public:
  uint32_t take(state::Range range) {
    for (; !busy_.empty() && busy_.begin()->first <= range.offset; busy_.erase(busy_.begin()))
      free_.insert(busy_.begin()->second);
    const uint32_t lane = free_.empty() ? static_cast<uint32_t>(busy_.size()) : free_.extract(free_.begin()).value();
    busy_.emplace(state::endOf(range), lane);
    return lane;
  }

 private:
  std::multimap<uint64_t, uint32_t> busy_;  // By where each ends.
  std::set<uint32_t> free_;
};

protocol::MemoryAllocation describeAllocation(const Inventory& inventory, const model::Allocation& allocation,
                                              const Kept& kept, uint64_t most) {
  protocol::MemoryAllocation described{
      .id = inventory.model.idText(allocation.id),
      .name = inventory.model.nameOf(allocation.id),
      .bytes = allocation.bytes,
      .memoryKind = describe(allocation.kind),
      .memoryType = allocation.memoryType,
      .heap = allocation.heap,
      .properties = shortFlagNames("VkMemoryPropertyFlags", "VK_MEMORY_PROPERTY_", allocation.properties),
      .dedicated = allocation.dedicated,
      .imported = allocation.imported,
      .exported = allocation.exported,
      .freed = allocation.existence.until != model::Existence::kForGood,
      .resourceCount = allocation.tenants.size(),
      .gaps = largestRanges(allocation.gaps, most),
      .overlaps = largestRanges(allocation.overlaps, most),
      .gapBytes = sumOf(allocation.gaps),
      .overlapBytes = sumOf(allocation.overlaps)};
  if (allocation.mappingKnown || !allocation.mapped.empty()) described.mapped = !allocation.mapped.empty();

  const auto rank = [&](const model::Allocation::Tenant& tenant) {
    return std::pair(kept.contains(&inventory.itemOf(*tenant.resident)), tenant.range.size);
  };
  Lanes lanes;
  for (const model::Allocation::Tenant& tenant : highest(allocation.tenants, most, rank)) {
    const Inventory::Item& item = inventory.itemOf(*tenant.resident);
    described.resources.push_back({item.row.id, item.row.name, item.row.type, item.row.used, tenant.range.offset,
                                   tenant.range.size, lanes.take(tenant.range), kept.contains(&item), item.row.node});
  }
  return described;
}

}  // namespace

uint64_t sumOf(const std::vector<state::Range>& ranges) {
  uint64_t sum = 0;
  for (const state::Range range : ranges) sum += range.size;
  return sum;
}

protocol::MemoryAllocationList listAllocations(Session& session, const protocol::ListMemoryAllocationsParams& params) {
  const Inventory& inventory = inventoryOf(session);
  const Wanted wanted = Wanted::by(params);
  const Items items = keep(inventory, wanted);
  const Kept kept(items.begin(), items.end());
  const auto isKept = [&](const auto& tenant) { return kept.contains(&inventory.itemOf(*tenant.resident)); };

  std::vector<const model::Allocation*> allocations;
  for (const auto& [id, allocation] : inventory.account.allocations())
    if (allocation.tenants.empty() ? keepsEmpty(inventory, wanted, allocation)
                                   : std::ranges::any_of(allocation.tenants, isKept))
      allocations.push_back(&allocation);
  std::ranges::stable_sort(allocations, std::greater(), &model::Allocation::bytes);
  protocol::MemoryAllocationList list;
  for (const model::Allocation* allocation : allocations)
    if (onPage(params, list.total++))
      list.allocations.push_back(describeAllocation(inventory, *allocation, kept, params.largest.value_or(UINT64_MAX)));
  return list;
}

}  // namespace vkscope::plugins
