#include "plugins/insights/rule_list.h"

namespace vkscope::plugins::insights {

// memory/

// bandwidth/
extern const Rule kUnreadStore;
extern const Rule kNeedlessLoad;
extern const Rule kMergeablePasses;
extern const Rule kClearCouldBeLoadOp;
extern const Rule kMultisampledStore;
extern const Rule kResolveCouldBeAttachment;
extern const Rule kUnusedUsage;
extern const Rule kMissingMips;

// performance/

// api_usage/

std::vector<const Rule*> builtInRules() {
  return {
      // Memory

      // Bandwidth
      &kUnreadStore,
      &kNeedlessLoad,
      &kMergeablePasses,
      &kClearCouldBeLoadOp,
      &kMultisampledStore,
      &kResolveCouldBeAttachment,
      &kUnusedUsage,
      &kMissingMips,

      // Performance

      // API usage
  };
}

}  // namespace vkscope::plugins::insights
