// The navigator plugin: browses and searches the command tree, keeps the position in it, and shows attachments there.
#pragma once

namespace vkscope::plugins {

class Methods;

void addNavigatorMethods(Methods& methods);

}  // namespace vkscope::plugins
