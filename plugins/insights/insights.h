// The insights plugin: rules that find waste and mistakes, and the replays that prove their fixes.
#pragma once

#include "plugins/insights/rule_list.h"

namespace vkscope::plugins {

class Methods;

void addInsightMethods(Methods& methods);
// With other rules than the built-in ones. They must outlive the methods.
void addInsightMethodsFor(Methods& methods, const std::vector<const insights::Rule*>& rules);

}  // namespace vkscope::plugins
