// The summary plugin: what a trace holds, and its picture, with no device.
#pragma once

namespace vkscope::plugins {

class Methods;

void addSummaryMethods(Methods& methods);

}  // namespace vkscope::plugins
