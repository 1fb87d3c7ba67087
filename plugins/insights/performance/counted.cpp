#include "plugins/insights/performance/counted.h"

#include <algorithm>

namespace vkscope::plugins::insights {

Counted::Counted(Device& device, protocol::CounterRows rows)
    : table_(device.call<protocol::ListCounters>({.rows = rows, .set = protocol::CounterSet::All})) {
  for (const protocol::CounterColumn& column : table_.columns)
    if (column.id == "samplesPassed" && column.unavailable) fail(ErrorCode::Unsupported, "{}", *column.unavailable);
}

std::optional<double> Counted::valueOf(const protocol::CounterRow& row, std::string_view counter) const {
  const auto column = std::ranges::find(table_.columns, counter, &protocol::CounterColumn::id);
  return column == table_.columns.end() ? std::nullopt : row.cells.at(column - table_.columns.begin()).value;
}

}  // namespace vkscope::plugins::insights
