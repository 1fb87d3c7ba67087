#include "plugins/memory/selection.h"

#include <array>
#include <bit>

#include "plugins/sdk/terms.h"
#include "replay/base/error.h"

namespace vkscope::plugins {
namespace {

using Item = Inventory::Item;
using Grouping = protocol::MemoryGrouping;
using Order = protocol::MemoryOrder;

constexpr uint64_t kLast = UINT64_MAX;
constexpr std::array kSizeClasses{"256 MiB and over", "16 to 256 MiB", "1 to 16 MiB",
                                  "64 KiB to 1 MiB",  "4 to 64 KiB",   "Under 4 KiB"};

bool isCalled(const model::Model& model, model::Id id, std::string_view name) {
  return model.idText(id) == name || model.nameOf(id) == name || std::to_string(id) == name;
}

std::set<model::Id> allocationsCalled(const Inventory& inventory, std::string_view name) {
  std::set<model::Id> found;
  for (const auto& [id, allocation] : inventory.account.allocations())
    if (isCalled(inventory.model, id, name)) found.insert(id);
  if (found.empty()) fail(ErrorCode::InvalidParams, "there is no allocation \"{}\" in the trace", name);
  return found;
}

// Of Lifetimes::passes, those in or around the node.
std::vector<bool> passesAt(const Inventory& inventory, std::string_view path) {
  const model::Tree& tree = inventory.model.tree();
  const model::NodeIndex node = tree.find(path);
  const model::NodeIndex last = tree.lastOf(node);
  std::vector<bool> passes;
  passes.reserve(inventory.lifetimes.passes.size());
  for (const model::PassMemory& pass : inventory.lifetimes.passes)
    passes.push_back(pass.node <= last && tree[pass.node].end > node);
  return passes;
}

struct SortKey {
  std::array<uint64_t, 2> numbers{};
  std::string words;

  auto operator<=>(const SortKey&) const = default;
};

SortKey numbered(uint64_t first, uint64_t second = 0) { return {{first, second}}; }

SortKey keyOf(const Item& item, Order order) {
  const protocol::MemoryResource& row = item.row;
  const model::Place place = row.bindings.empty() ? model::Place{kLast, {kLast, 0}} : item.resident().places[0];
  SortKey key;
  switch (order) {
    case Order::Name: return {.words = fold(row.name)};
    case Order::Type: return numbered(static_cast<uint64_t>(row.type));
    case Order::Size: return numbered(row.bytes);
    case Order::Used: return numbered(row.used);
    case Order::MemoryKind: return numbered(static_cast<uint64_t>(row.memoryKind));
    case Order::Allocation: return numbered(place.space, place.range.offset);
    case Order::Offset: return numbered(place.range.offset);
    case Order::Format: return {{!row.image, 0}, row.image ? row.image->format : ""};
    case Order::Extent:
      return numbered(row.image ? uint64_t{row.image->width} * row.image->height * row.image->depth : 0);
    case Order::Mips: return numbered(row.mips.value_or(0));
    case Order::Layers: return numbered(row.layers.value_or(0));
    case Order::Samples: return numbered(row.samples.value_or(0));
    case Order::CpuAccess: return numbered(static_cast<uint64_t>(row.cpuAccess));
    case Order::FramesSinceUse: return numbered(static_cast<uint64_t>(row.lastUse), row.framesSinceUse.value_or(0));
    case Order::FirstUse: return numbered(item.lifetime->uses.empty() ? kLast : item.lifetime->uses[0].pass);
    case Order::Usage:
      for (const std::string& usage : row.usage) key.words += usage + " ";
  }
  return key;
}

// Groups come in the order of these.
std::set<uint64_t> groupsOf(const Inventory& inventory, const Item& item, Grouping grouping) {
  std::set<uint64_t> keys;
  switch (grouping) {
    case Grouping::Type: return {static_cast<uint64_t>(item.row.type)};
    case Grouping::MemoryKind: return {static_cast<uint64_t>(item.row.memoryKind)};
    case Grouping::Size: {
      const uint64_t powers = (static_cast<uint64_t>(std::bit_width(item.row.bytes >> 12)) + 3) / 4;
      return {kSizeClasses.size() - 1 - std::min<uint64_t>(powers, kSizeClasses.size() - 1)};
    }
    case Grouping::Allocation:
      for (const model::Place& place : item.resident().places)
        if (inventory.account.findAllocation(place.space)) keys.insert(place.space);
      break;
    case Grouping::Pass:
      for (const model::Lifetime::Use& use : item.lifetime->uses) keys.insert(use.pass);
  }
  if (keys.empty()) keys.insert(kLast);
  return keys;
}

protocol::MemoryGroup describeGroup(const Inventory& inventory, uint64_t key, Grouping grouping) {
  const model::Model& model = inventory.model;
  switch (grouping) {
    case Grouping::Type: return {labelOf(static_cast<protocol::ResourceType>(key))};
    case Grouping::MemoryKind: return {labelOf(static_cast<protocol::MemoryKind>(key))};
    case Grouping::Size: return {kSizeClasses.at(key)};
    case Grouping::Allocation:
      if (key == kLast) return {"No allocation"};
      return {.label = model.nameOf(key), .allocationId = model.idText(key)};
    case Grouping::Pass: break;
  }
  if (key == kLast) return {"No pass"};
  const model::NodeIndex pass = inventory.lifetimes.passes[key].node;
  return {.label = model.tree().label(pass), .node = model.tree().path(pass)};
}

}  // namespace

Items keep(const Inventory& inventory, const Wanted& wanted) {
  const Terms terms(wanted.filter, wanted.match);
  const auto allocations = wanted.allocation ? allocationsCalled(inventory, *wanted.allocation) : std::set<model::Id>();
  const auto passes = wanted.node ? passesAt(inventory, *wanted.node) : std::vector<bool>();
  const auto isInAllocation = [&](const model::Place& place) { return allocations.contains(place.space); };
  const auto isAtNode = [&](const model::Lifetime::Use& use) -> bool { return passes[use.pass]; };

  Items kept;
  bool named = false;
  for (const Item& item : inventory.items) {
    const protocol::MemoryResource& row = item.row;
    if (wanted.resource && !isCalled(inventory.model, item.resident().resource->id, *wanted.resource)) continue;
    named = true;
    if (wanted.type.value_or(row.type) == row.type && wanted.memoryKind.value_or(row.memoryKind) == row.memoryKind &&
        wanted.used.value_or(row.used) == row.used && terms.matches(item.searched) &&
        (!wanted.allocation || std::ranges::any_of(item.resident().places, isInAllocation)) &&
        (!wanted.node || std::ranges::any_of(item.lifetime->uses, isAtNode)))
      kept.push_back(&item);
  }
  if (wanted.resource && !named)
    fail(ErrorCode::InvalidParams, "there is no resource \"{}\" in the trace", *wanted.resource);
  return kept;
}

bool keepsEmpty(const Inventory& inventory, const Wanted& wanted, const model::Allocation& allocation) {
  const Terms terms(wanted.filter, wanted.match);
  const std::string name = fold(inventory.model.nameOf(allocation.id));
  const protocol::MemoryKind kind = describe(allocation.kind);
  return !wanted.type && !wanted.resource && !wanted.node && wanted.used != true &&
         wanted.memoryKind.value_or(kind) == kind && terms.matches(name) &&
         (!wanted.allocation || isCalled(inventory.model, allocation.id, *wanted.allocation));
}

void sort(Items& items, Order order, std::optional<bool> descending) {
  std::vector<std::pair<SortKey, const Item*>> keyed;
  keyed.reserve(items.size());
  for (const Item* item : items) keyed.emplace_back(keyOf(*item, order), item);
  const bool down = descending.value_or(order == Order::Size);
  std::ranges::stable_sort(keyed,
                           [&](const auto& a, const auto& b) { return down ? b.first < a.first : a.first < b.first; });
  std::ranges::transform(keyed, items.begin(), [](const auto& each) { return each.second; });
}

protocol::MemoryTotal totalOf(const Items& items) {
  model::Footprint shared;
  uint64_t apart = 0;
  for (const Item* item : items) {
    if (item->resident().shares) {
      shared.add(item->resident());
    } else {
      apart += item->row.bytes;
    }
  }
  return {items.size(), apart + shared.bytes()};
}

std::vector<protocol::MemoryGroup> group(const Inventory& inventory, Items& items, Grouping grouping) {
  std::map<uint64_t, Items> members;
  for (const Item* item : items)
    for (const uint64_t key : groupsOf(inventory, *item, grouping)) members[key].push_back(item);
  items.clear();
  std::vector<protocol::MemoryGroup> groups;
  for (const auto& [key, inGroup] : members) {
    protocol::MemoryGroup& added = groups.emplace_back(describeGroup(inventory, key, grouping));
    added.count = inGroup.size();
    added.bytes = totalOf(inGroup).bytes;
    items.insert(items.end(), inGroup.begin(), inGroup.end());
  }
  return groups;
}

}  // namespace vkscope::plugins
