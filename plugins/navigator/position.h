// The current position in a trace and its history, which all clients share.
#pragma once

namespace vkscope::plugins {

class Methods;

void addPositionMethods(Methods& methods);

}  // namespace vkscope::plugins
