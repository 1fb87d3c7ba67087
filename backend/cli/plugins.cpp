#include "backend/cli/plugins.h"

#include <algorithm>

#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "protocol/parts/plugins.h"

namespace vkscope::cli {
namespace {

backend::external::Setup& wanted() {
  static backend::external::Setup setup;
  return setup;
}

struct PluginOptions {
  std::vector<std::string> commands;
  bool noPlugins = false;
  std::optional<double> timeout;
};

void printPlugin(const Terminal& out, const protocol::PluginInfo& plugin) {
  out.line({{plugin.name, Style::Strong},
            "  ",
            {std::string(nameOf(plugin.state)), plugin.problem ? Style::Bad : Style::Good}});
  if (plugin.problem) out.line({"  ", *plugin.problem});
  if (plugin.description) out.line({"  ", *plugin.description});
  std::string command;
  for (const std::string& word : plugin.command)
    command += (command.empty() ? "" : " ") + (word.starts_with('-') ? word : shellPath(word));
  std::vector<Row> rows;
  if (!command.empty()) rows.push_back({{"command", Style::Faint}, command});
  for (const std::string& method : plugin.methods) rows.push_back({{"method", Style::Faint}, method});
  for (const protocol::PluginRule& rule : plugin.rules) rows.push_back({{"rule", Style::Faint}, rule.id});
  for (const protocol::PluginView& view : plugin.views)
    rows.push_back({{text("{} view", nameOf(view.kind)), Style::Faint}, view.id});
  out.table("ll", rows);
  out.line();
}

int listPlugins(const Options& options) {
  wanted().onFailure = [](const std::string&) {};  // The list says it.
  const protocol::PluginList list = LocalBackend().call<protocol::ListPlugins>({});
  const Terminal out(stdout);
  if (options.json) {
    out.json(protocol::encode(list));
  } else {
    for (const protocol::PluginInfo& plugin : list.plugins) printPlugin(out, plugin);
    if (list.plugins.empty()) out.line({"There are no plugins. --plugin PROGRAM starts one."});
    out.line({list.config ? text("Plugins that are listed in {} start with every command.", *list.config)
                          : "The user's configuration is not read."});
  }
  return std::ranges::count(list.plugins, protocol::PluginState::Failed, &protocol::PluginInfo::state) ? kFoundSomething
                                                                                                       : kFine;
}

}  // namespace

void addPluginOptions(Syntax& command) {
  auto& given = command.keep<PluginOptions>();
  command.option("--plugin", "PROGRAM", given.commands, "Start a plugin; may be repeated").takes(Value::File);
  command.flag("--no-plugins", given.noPlugins, "Leave out the plugins of your configuration");
  command.option("--plugin-timeout", "S", given.timeout, "Seconds that a plugin may take to answer");
  command.run = [run = std::move(command.run), &given] {
    if (given.timeout && !(*given.timeout > 0))
      fail(ErrorCode::InvalidParams, "--plugin-timeout must be a number of seconds above zero");
    wanted() = {.commands = given.commands,
                .useConfig = !given.noPlugins,
                .timeout = given.timeout,
                .onFailure = [](const std::string& problem) { warn({problem}); }};
    return run();
  };
}

const backend::external::Setup& wantedPlugins() { return wanted(); }

std::vector<std::string> pluginArguments() {
  std::vector<std::string> arguments;
  for (const std::string& command : wanted().commands) arguments.insert(arguments.end(), {"--plugin", command});
  if (!wanted().useConfig) arguments.emplace_back("--no-plugins");
  if (const auto timeout = wanted().timeout)
    arguments.insert(arguments.end(), {"--plugin-timeout", text("{}", *timeout)});
  return arguments;
}

Syntax pluginsCommand() {
  Syntax command("plugins [OPTIONS]", "List third-party plugins, and what each adds",
                 R"(A plugin is a program that adds methods, rules and views. Plugins come only
from --plugin and from vkscope/plugins.json in $XDG_CONFIG_HOME, else in
~/.config. The exit status is 1 if one has failed.

Examples:
  vkscope plugins --plugin ./texture_budget.py
  vkscope check app.vkscope --plugin 'python3 texture_budget.py --mib 64')");
  command.addJson();
  command.run = [&options = command.options()] { return listPlugins(options); };
  return command;
}

}  // namespace vkscope::cli
