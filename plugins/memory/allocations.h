// The maps of allocations: the resources in each, its gaps and its overlaps.
#pragma once

#include "plugins/memory/inventory.h"

namespace vkscope::plugins {

uint64_t sumOf(const std::vector<state::Range>& ranges);

protocol::MemoryAllocationList listAllocations(Session& session, const protocol::ListMemoryAllocationsParams& params);

}  // namespace vkscope::plugins
