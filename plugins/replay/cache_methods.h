// The methods that set the budgets of checkpoints and thumbnails, and tell their use.
#pragma once

namespace vkscope::plugins {

class Methods;

void addCacheMethods(Methods& methods);

}  // namespace vkscope::plugins
