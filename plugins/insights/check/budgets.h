// Sets a trace's draws, dispatches, passes, memory and GPU time against their limits.
#pragma once

#include "plugins/insights/check/config.h"
#include "plugins/sdk/context.h"

namespace vkscope::plugins::check {

// Adds to the report's budgets and notes; and to its errors, for a time that cannot be measured.
void checkBudgets(Context& context, Session& session, const std::vector<Budget>& budgets,
                  protocol::CheckReport& report);

}  // namespace vkscope::plugins::check
