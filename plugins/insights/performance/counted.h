// The profile's counters, as the rules that need a device read them.
#pragma once

#include "plugins/insights/device.h"
#include "plugins/insights/rule.h"
#include "protocol/parts/profiling.h"

namespace vkscope::plugins::insights {

class Counted {
 public:
  // It profiles if need be, and fails with the device's reason when that cannot count the samples that pass.
  Counted(Device& device, protocol::CounterRows rows);

  const std::vector<protocol::CounterRow>& rows() const { return table_.rows; }
  // Nothing where the counter does not apply or is unavailable.
  std::optional<double> valueOf(const protocol::CounterRow& row, std::string_view counter) const;

 private:
  protocol::CounterTable table_;
};

}  // namespace vkscope::plugins::insights
