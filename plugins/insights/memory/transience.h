// Whether an attachment's contents ever have to be in memory.
#pragma once

#include "plugins/insights/memory/holdings.h"

namespace vkscope::plugins::insights {

// Only render passes use it, each begins without its contents, and nothing looks at what they leave.
bool livesInsidePasses(const Analysis& analysis, const model::Lifetime& lifetime);

}  // namespace vkscope::plugins::insights
