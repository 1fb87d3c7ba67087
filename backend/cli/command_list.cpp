#include "backend/cli/command_list.h"

#include <array>

#include "backend/cli/cache_options.h"
#include "backend/cli/plugins.h"

namespace vkscope::cli {
namespace {

constexpr std::array kCommands{
    captureCommand, triggerCommand, summaryCommand,     memoryCommand, viewCommand, debugCommand, graphCommand,
    profileCommand, checkCommand,   diffCommand,        replayCommand, saveCommand, whyCommand,   nanCommand,
    boundsCommand,  editCommand,    devicesCommand,     doctorCommand, callCommand, serveCommand, dapCommand,
    mcpCommand,     pluginsCommand, completionsCommand, manualCommand,
};

}  // namespace

std::string programVersion() { return VKSCOPE_VERSION; }

Syntax programSyntax() {
  return {"COMMAND [OPTIONS]", "Captures, replays and explains the work that a Vulkan program gives its GPU",
          R"(Examples:
  vkscope capture --frames 20-22 -- vkcube --c 30
  vkscope summary vkcube.vkscope
  vkscope view vkcube.vkscope
  vkscope debug vkcube.vkscope
  vkscope replay vkcube.vkscope

`vkscope COMMAND --help` says more. Exit status: 0 fine, 1 found something, 2 could not do it.)"};
}

std::vector<Syntax> allCommands() {
  std::vector<Syntax> commands;
  commands.reserve(kCommands.size());
  for (const auto make : kCommands) {
    Syntax& command = commands.emplace_back(make());
    addCacheOptions(command);
    if (command.startsBackend) addPluginOptions(command);
  }
  return commands;
}

}  // namespace vkscope::cli
