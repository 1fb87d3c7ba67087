// The one list of rules.
#pragma once

#include <vector>

namespace vkscope::plugins::insights {

struct Rule;

// By category, in the order in which they are shown.
std::vector<const Rule*> builtInRules();

}  // namespace vkscope::plugins::insights
