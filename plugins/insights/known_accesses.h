// Stops a rule that reasons from what no command does, in a trace where that cannot be known.
#pragma once

#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {

// Descriptor buffers, generated commands and copies by address reach memory that the table does not list.
inline void requireKnownAccesses(const Analysis& analysis) {
  if (const std::set<api::CallId>& unknown = analysis.accesses().unreplayable(); !unknown.empty())
    fail(ErrorCode::Unsupported, "the trace has {}, so it does not tell all that its commands read and write",
         api::callOf(*unknown.begin()).name);
}

}  // namespace vkscope::plugins::insights
