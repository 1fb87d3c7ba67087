// The options that choose third-party plugins, which every command that starts a backend takes.
#pragma once

#include "backend/cli/grammar.h"
#include "backend/external/setup.h"

namespace vkscope::cli {

void addPluginOptions(Syntax& command);

// What the running command was asked for: none, if it lacks those options. A lost plugin is a warning.
const backend::external::Setup& wantedPlugins();
// The same, as options for another process.
std::vector<std::string> pluginArguments();

Syntax pluginsCommand();

}  // namespace vkscope::cli
