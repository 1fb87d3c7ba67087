// The navigator plugin: browses and searches the command tree, with no device.
#pragma once

namespace vkscope::plugins {

class Methods;

void addNavigatorMethods(Methods& methods);

}  // namespace vkscope::plugins
