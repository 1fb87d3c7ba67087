// The memory plugin: where a trace's memory goes, by resource, by allocation and from pass to pass, with no device.
#pragma once

namespace vkscope::plugins {

class Methods;

void addMemoryMethods(Methods& methods);

}  // namespace vkscope::plugins
