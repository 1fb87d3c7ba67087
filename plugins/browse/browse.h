// The plugin that shows a whole trace as one tree, for the terminal debugger and for agents.
#pragma once

namespace vkscope::plugins {

class Methods;

void addBrowseMethods(Methods& methods);

}  // namespace vkscope::plugins
