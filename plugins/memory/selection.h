// Filters, sorts and groups the inventory, in the same way for every memory method.
#pragma once

#include "plugins/memory/inventory.h"

namespace vkscope::plugins {

using Items = std::vector<const Inventory::Item*>;

// The filter parameters that the methods share.
struct Wanted {
  template <class Params>
  static Wanted by(const Params& params) {
    return {params.filter.value_or(""), params.match,    params.type, params.memoryKind, params.used,
            params.allocation,          params.resource, params.node};
  }

  std::string filter;
  protocol::FilterMatch match = protocol::FilterMatch::All;
  std::optional<protocol::ResourceType> type;
  std::optional<protocol::MemoryKind> memoryKind;
  std::optional<bool> used;
  std::optional<std::string> allocation;
  std::optional<std::string> resource;
  std::optional<std::string> node;
};

// In the order of creation. Fails with InvalidParams for an allocation, a resource or a node that is not there.
Items keep(const Inventory& inventory, const Wanted& wanted);
// For one with no resources, which only its own name and kind can keep.
bool keepsEmpty(const Inventory& inventory, const Wanted& wanted, const model::Allocation& allocation);

void sort(Items& items, protocol::MemoryOrder order, std::optional<bool> descending);

// With shared bytes once.
protocol::MemoryTotal totalOf(const Items& items);

// Puts the items group after group, each in the order that they had.
std::vector<protocol::MemoryGroup> group(const Inventory& inventory, Items& items, protocol::MemoryGrouping grouping);

}  // namespace vkscope::plugins
