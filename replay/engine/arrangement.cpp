#include "replay/engine/arrangement.h"

#include <numeric>

#include "replay/model/overlaps.h"
#include "replay/state/twins.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using state::endOf;
using state::Range;

bool isLinear(const Tenant& tenant) {
  return tenant.resource->buffer || tenant.resource->image->tiling == VK_IMAGE_TILING_LINEAR;
}

// Of two that exist at the same time: whether one can read what the other wrote. An optimal image's bytes mean
// something only to its twin.
bool share(const Tenant& a, const Tenant& b) {
  const model::Resource& first = *a.resource;
  const model::Resource& second = *b.resource;
  if (isLinear(a) || isLinear(b))
    return isLinear(a) && isLinear(b) && state::intersection(extentOf(first), extentOf(second)).size;
  return first.offset == second.offset && state::areTwins(*first.image, *second.image);
}

// Tenants that keep their distances. The first has the largest alignment.
struct Unit {
  std::vector<const Tenant*> tenants;
  uint32_t types = ~0U;

  bool take(const Tenant& tenant) {
    if (!tenants.empty() && (tenant.dedicated || tenants[0]->dedicated || !(types & tenant.needs.memoryTypeBits) ||
                             (tenant.resource->offset - tenants[0]->resource->offset) % tenant.needs.alignment))
      return false;
    tenants.push_back(&tenant);
    types &= tenant.needs.memoryTypeBits;
    return true;
  }

  // From the unit's start, which is aligned, to a byte of the program's allocation. The sums wrap round on purpose.
  uint64_t shift(uint64_t alignment) const {
    const uint64_t anchor = tenants[0]->resource->offset;
    uint64_t lowest = anchor;
    for (const Tenant* each : tenants) lowest = std::min(lowest, each->resource->offset);
    return alignUp(anchor - lowest, alignment) - anchor;
  }

  uint64_t size(uint64_t shift) const {
    uint64_t end = 0;
    for (const Tenant* each : tenants) end = std::max(end, each->resource->offset + shift + each->needs.size);
    return end;
  }

  Range bytes() const {
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (const Tenant* each : tenants) {
      start = std::min(start, each->resource->offset);
      end = std::max(end, each->resource->offset + std::min(extentOf(*each->resource).size, each->needs.size));
    }
    return {start, end - start};
  }
};

// Tenants that share bytes, directly or through others.
struct Group {
  std::vector<const Tenant*> tenants;
  NodeIndex birth = UINT32_MAX;
  NodeIndex death = 0;
  bool overlaps = false;  // With any other tenant at any time, so that a seek to it already replays everything.
};

std::vector<Unit> unitsOf(std::vector<const Tenant*> tenants) {
  std::ranges::stable_sort(tenants, std::greater(), [](const Tenant* each) { return each->needs.alignment; });
  std::vector<Unit> units;
  for (const Tenant* tenant : tenants)
    if (std::ranges::none_of(units, [&](Unit& unit) { return unit.take(*tenant); })) units.emplace_back().take(*tenant);
  return units;
}

// The tenants are in the order of their offsets, and the groups in that of their births.
std::vector<Group> groupsOf(const std::vector<Tenant>& tenants) {
  std::vector<size_t> leader(tenants.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto leaderOf = [&](size_t index) {
    while (leader[index] != index) index = leader[index] = leader[leader[index]];
    return index;
  };
  std::vector<model::Tenancy> tenancies;
  tenancies.reserve(tenants.size());
  for (const Tenant& tenant : tenants) tenancies.push_back(model::tenancyOf(*tenant.resource));
  // One that takes a destroyed resource's place has contents of its own in the trace.
  for (const auto& [i, j] : model::findOverlaps(tenancies))
    if (share(tenants[i], tenants[j])) leader[leaderOf(j)] = leaderOf(i);

  uint64_t farthest = 0;
  std::vector<Group> groups(tenants.size());
  for (size_t i = 0; i < tenants.size(); ++i) {
    Group& group = groups[leaderOf(i)];
    group.tenants.push_back(&tenants[i]);
    const auto& [bytes, from, until] = tenancies[i];
    group.birth = std::min(group.birth, from);
    group.death = std::max(group.death, until);
    group.overlaps |=
        bytes.offset < farthest || (i + 1 < tenants.size() && tenancies[i + 1].bytes.offset < endOf(bytes));
    farthest = std::max(farthest, endOf(bytes));
  }
  std::erase_if(groups, [](const Group& group) { return group.tenants.empty(); });
  std::ranges::stable_sort(groups, {}, &Group::birth);
  return groups;
}

std::optional<Arrangement> asCaptured(const std::vector<Tenant>& tenants, Granularity granularity) {
  std::vector<const Tenant*> all;
  for (const Tenant& tenant : tenants) {
    if (tenant.dedicated || tenant.needs.size > tenant.resource->bytes ||
        tenant.resource->offset % tenant.needs.alignment ||
        (granularity.here > granularity.captured && isLinear(tenant) != isLinear(tenants[0])))
      return std::nullopt;
    all.push_back(&tenant);
  }
  const std::vector<Unit> units = unitsOf(all);
  if (units.size() > 1) return std::nullopt;

  const uint64_t alignment = std::max(units[0].tenants[0]->needs.alignment, granularity.here);
  const uint64_t start = tenants[0].resource->offset / alignment * alignment;
  Arrangement result{.regions = {{{units[0].size(-start), alignment, units[0].types}}}};
  for (const Tenant& tenant : tenants)
    result.places[tenant.resource->id] = {{0, tenant.resource->offset - start}, tenant.needs.size};
  return result;
}

// Linear and optimal resources go to different regions. A program that puts one resource after another in the same
// place must not make a replay hold them all, so the room of a dead group is used again.
class Mover {
 public:
  explicit Mover(uint64_t granularity) : granularity_(granularity) {}

  void place(const Group& group) {
    for (; !dying_.empty() && dying_.begin()->first <= group.birth; dying_.erase(dying_.begin()))
      vacant_[dying_.begin()->second.first].add(dying_.begin()->second.second);

    const std::vector<Unit> units = unitsOf(group.tenants);
    const bool copied = units.size() > 1 && isLinear(*group.tenants[0]);
    if (copied) result.copies.emplace_back();
    if (units.size() > 1 && !copied) result.parted.push_back(group.tenants[0]->resource->id);
    for (size_t index = 0; index < units.size(); ++index) {
      const Unit& unit = units[index];
      const uint64_t alignment = unit.tenants[0]->needs.alignment;
      const uint64_t shift = unit.shift(alignment);
      const size_t region = regionFor(unit);
      const Range room = findRoom(region, unit.size(shift), alignment, group.overlaps);
      if (group.overlaps) dying_.emplace(group.death, std::pair(region, room));
      if (copied) result.copies.back().push_back({{region, room.offset + unit.bytes().offset + shift}, unit.bytes()});
      for (const Tenant* tenant : unit.tenants)
        result.places[tenant->resource->id] = {
            {region, room.offset + tenant->resource->offset + shift},
            tenant->needs.size,
            copied ? std::optional(std::pair(result.copies.size() - 1, index)) : std::nullopt};
    }
  }

  Arrangement result;

 private:
  size_t regionFor(const Unit& unit) {
    const Tenant& first = *unit.tenants[0];
    const auto [place, isNew] = regions_.try_emplace(
        {unit.types, isLinear(first), first.dedicated ? first.resource->id : 0}, result.regions.size());
    if (isNew) result.regions.push_back({{0, granularity_, unit.types}, first.dedicated});
    return place->second;
  }

  Range findRoom(size_t region, uint64_t size, uint64_t alignment, bool mayReuse) {
    VkMemoryRequirements& needs = result.regions[region].needs;
    needs.alignment = std::max(needs.alignment, alignment);
    Range room{alignUp(needs.size, alignment), size};
    for (const Range gap : mayReuse ? vacant_[region].inside() : std::vector<Range>()) {
      const uint64_t start = alignUp(gap.offset, alignment);
      if (start + size > endOf(gap) && endOf(gap) < needs.size) continue;
      room.offset = start;
      break;
    }
    vacant_[region].erase(room);
    needs.size = std::max(needs.size, endOf(room));
    return room;
  }

  uint64_t granularity_;
  std::map<std::tuple<uint32_t, bool, api::Id>, size_t> regions_;
  std::map<size_t, state::RangeSet> vacant_;
  std::multimap<NodeIndex, std::pair<size_t, Range>> dying_;
};

}  // namespace

Range extentOf(const model::Resource& resource) {
  return {resource.offset, resource.buffer ? resource.buffer->size : resource.bytes};
}

Arrangement arrange(std::vector<Tenant> tenants, Granularity granularity) {
  std::ranges::stable_sort(tenants, {}, [](const Tenant& each) { return each.resource->offset; });
  if (std::optional<Arrangement> same = asCaptured(tenants, granularity)) return std::move(*same);
  Mover mover(granularity.here);
  for (const Group& group : groupsOf(tenants)) mover.place(group);
  return std::move(mover.result);
}

}  // namespace vkscope::engine
