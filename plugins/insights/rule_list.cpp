#include "plugins/insights/rule_list.h"

namespace vkscope::plugins::insights {

// memory/

// bandwidth/

// performance/

// api_usage/

std::vector<const Rule*> builtInRules() {
  return {
      // Memory

      // Bandwidth

      // Performance

      // API usage
  };
}

}  // namespace vkscope::plugins::insights
