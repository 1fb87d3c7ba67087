// shader/firstNaN and shader/outOfBounds.
#pragma once

namespace vkscope::plugins {

class Methods;

void addFaultMethods(Methods& methods);

}  // namespace vkscope::plugins
