// value/origin.
#pragma once

namespace vkscope::plugins {

class Methods;

void addOriginMethods(Methods& methods);

}  // namespace vkscope::plugins
