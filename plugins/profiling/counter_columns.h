// The counters that any device can give, and their values for a list of passes or commands.
#pragma once

#include "plugins/profiling/measured.h"

namespace vkscope::plugins {

struct CounterValues {
  protocol::CounterColumn described;
  bool addsUp = true;
  std::vector<std::optional<double>> values;  // One for each row.
};

// The time, then the set's own. Those of the set `vendor` are not among them.
std::vector<CounterValues> standardCounters(const model::Model& model, const Profile& profile, protocol::CounterSet set,
                                            const std::vector<const engine::Measurement*>& rows);

// With its maximum and its sum.
protocol::CounterColumn describeColumn(const CounterValues& column);

}  // namespace vkscope::plugins
