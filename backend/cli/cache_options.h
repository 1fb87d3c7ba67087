// The options that set the budgets of checkpoints and thumbnails.
#pragma once

#include "backend/cli/grammar.h"
#include "protocol/parts/cache.h"

namespace vkscope::cli {

// Only a command that can replay gets them. They become the environment's, and so hold for every trace that it opens.
void addCacheOptions(Syntax& command);

// What the running command was given, for a backend that is running already.
const protocol::SetCacheBudgetsParams& wantedCacheBudgets();

}  // namespace vkscope::cli
