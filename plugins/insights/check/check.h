// The check for CI: it judges a trace's insights and budgets by a project's vkscope.json.
#pragma once

namespace vkscope::plugins {

class Methods;

void addCheckMethods(Methods& methods);

}  // namespace vkscope::plugins
