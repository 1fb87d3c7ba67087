// The replay plugin: opens and closes traces, lists devices, verifies a replay and saves resources.
#pragma once

namespace vkscope::plugins {

class Methods;

void addReplayMethods(Methods& methods);

}  // namespace vkscope::plugins
