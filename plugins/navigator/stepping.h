// What a debugger asks: where a step or a run stops, and the state at a command.
#pragma once

namespace vkscope::plugins {

class Methods;

void addSteppingMethods(Methods& methods);

}  // namespace vkscope::plugins
