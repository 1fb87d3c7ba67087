// The shaders plugin: the run of one invocation, line by line.
#pragma once

namespace vkscope::plugins {

class Methods;

void addShaderMethods(Methods& methods);

}  // namespace vkscope::plugins
