// The compare plugin: what differs between two traces, or between two devices that replay one.
#pragma once

namespace vkscope::plugins {

class Methods;

void addCompareMethods(Methods& methods);

}  // namespace vkscope::plugins
