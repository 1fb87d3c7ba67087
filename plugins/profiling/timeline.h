// The methods that lay a profile out in time, and say what runs in a range of it.
#pragma once

namespace vkscope::plugins {

class Methods;

void addTimelineMethods(Methods& methods);

}  // namespace vkscope::plugins
