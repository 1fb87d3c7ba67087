// The driver's own performance counters, as columns for the table of counters.
#pragma once

#include "plugins/profiling/counter_columns.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins {

// Adds a column for each counter, or a note that says why there are none. The rows are passes, or else commands. It
// begins long work, and measures what the session does not hold for its device.
void addVendorColumns(Context& context, Session& session, const std::vector<const engine::Measurement*>& rows,
                      std::vector<CounterValues>& columns, std::vector<std::string>& notes);

void addVendorCounterMethods(Methods& methods);

}  // namespace vkscope::plugins
