// Prints the account of a trace's memory for people: bars, the table, the allocations' maps and the lifetimes.
#pragma once

#include "backend/cli/terminal.h"
#include "protocol/parts/memory.h"

namespace vkscope::cli {

// How many there are of each, of which the report may hold only the first.
struct ReportedCounts {
  protocol::MemoryTotal kept;
  uint64_t allocations = 0;
  uint64_t mostInGroup = 0;  // To print; the report holds all the rows of a grouped table.
};

// The resources' name always comes first. With no columns, it shows those that fit.
void printMemoryReport(const Terminal& out, const protocol::MemoryReport& report, const ReportedCounts& counts,
                       std::vector<protocol::MemoryOrder> columns);

}  // namespace vkscope::cli
