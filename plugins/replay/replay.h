// The replay plugin: opens and closes traces, lists devices, verifies a replay and sets the caches' budgets.
#pragma once

namespace vkscope::plugins {

class Methods;

void addReplayMethods(Methods& methods);

}  // namespace vkscope::plugins
