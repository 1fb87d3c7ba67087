// Reads the command line by the commands' syntax, and prints their help. Only this file knows the parsing library.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>

#include "backend/cli/commands.h"
#include "backend/cli/grammar.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kVersionHelp = "Print the version and exit";

constexpr size_t kLeastHelpColumn = 20;

std::string helpRow(const std::string& name, const std::string& meaning, size_t column = kLeastHelpColumn) {
  return text("  {:<{}} {}\n", name, column, meaning);
}

// The library's own layout differs between its versions, and the newer ones refill the examples as a paragraph.
std::string helpOf(const Syntax& command, std::string rows = "") {
  const auto nameOfRow = [](const Argument& each) {
    return text("{}{}{} {}", each.letter, each.letter.empty() ? "" : ", ", each.name, each.valueName);
  };
  size_t column = kLeastHelpColumn;
  for (const Argument& each : command.arguments) column = std::max(column, nameOfRow(each).size() + 1);
  for (const Argument& each : command.arguments) rows += helpRow(nameOfRow(each), each.help, column);
  return text("{}.\n\nUsage: vkscope {}\n\n{}{}{}\n", command.job, command.usage, rows, rows.empty() ? "" : "\n",
              command.footer);
}

std::string programHelp(const std::vector<Syntax>& commands) {
  std::string rows;
  for (const Syntax& command : commands) rows += helpRow(command.name(), command.job);
  return helpOf(programSyntax(), rows + helpRow("--version", kVersionHelp));
}

template <class T>
CLI::Option* addTo(CLI::App& app, const std::string& names, const Argument::Take<T>& take) {
  return app.add_option_function<T>(names, take);
}

CLI::Option* addTo(CLI::App& app, const std::string& name, const Argument::Take<bool>& take) {
  return app.add_flag_function(name, [take](int64_t count) { take(count > 0); });
}

// As a list the library would split some values, such as `[a,b]`, and take the words that follow too.
CLI::Option* addRepeated(CLI::App& app, const std::string& names, const Argument::Take<Words>& take) {
  const auto append = [take, words = std::make_shared<Words>()](const std::string& word) {
    words->push_back(word);
    take(*words);
  };
  return app.add_option_function<std::string>(names, append)->trigger_on_parse();
}

void declare(CLI::App& app, const Syntax& command) {
  for (const Argument& each : command.arguments) {
    const std::string names = each.letter.empty() ? each.name : text("{},{}", each.letter, each.name);
    CLI::Option* option = each.repeats() && !each.isPositional()
                              ? addRepeated(app, names, std::get<Argument::Take<Words>>(each.take))
                              : std::visit([&](const auto& take) { return addTo(app, names, take); }, each.take);
    option->type_name(each.valueName)->required(each.isRequired);
    if (each.valueCount != 1) option->expected(each.valueCount)->allow_extra_args(false);
  }
  for (const Argument& each : command.arguments) {
    for (const std::string& other : each.excluded) app.get_option(each.name)->excludes(app.get_option(other));
    for (const std::string& other : each.needed) app.get_option(each.name)->needs(app.get_option(other));
  }
}

// The library would take the next option for the value that was left out.
void refuseMissingValues(const CLI::App& command, const Words& arguments) {
  const auto optionNamed = [&](const std::string& word) {
    return word.starts_with('-') ? command.get_option_no_throw(word) : nullptr;
  };
  for (size_t at = 0; at + 1 < arguments.size() && arguments[at] != "--"; ++at) {
    std::string name = arguments[at];
    if (name.ends_with('=')) name.pop_back();
    const CLI::Option* option = optionNamed(name);
    if (!option || option->get_items_expected_min() == 0) continue;
    const std::string& next = arguments[++at];
    const bool longOption = next.starts_with("--") && (next.size() == 2 || std::isalpha(static_cast<uint8_t>(next[2])));
    if (longOption || optionNamed(next))
      fail(ErrorCode::InvalidParams, "{} needs a value ({}), but {} follows it. See `vkscope {} --help`.", name,
           option->get_type_name(), next, command.get_name());
  }
}

std::string suggestionAmong(const std::string& word, const Words& names) {
  return protocol::suggestion(word, std::vector<std::string_view>(names.begin(), names.end()));
}

[[noreturn]] void refuseCommand(const std::string& name, const std::vector<Syntax>& commands) {
  Words names(commands.size());
  std::ranges::transform(commands, names.begin(), &Syntax::name);
  std::ranges::sort(names);
  fail(ErrorCode::InvalidParams, "there is no command \"{}\"{}", name, suggestionAmong(name, names));
}

std::string explainExtra(const CLI::App& app, const Syntax* command, const std::string& word) {
  if (command && command->program && command->program->empty() && app.count("PROGRAM") > 0)
    return text("\"{}\" was not expected; a program with arguments goes after --.", word);
  if (!word.starts_with('-')) return text("\"{}\" was not expected; put quotes around a name that has spaces.", word);
  Words names;
  for (const CLI::Option* option : app.get_options())
    if (option->nonpositional()) names.push_back(option->get_name());
  const std::string advice = suggestionAmong(word, names);
  return text("there is no option \"{}\"{}{}", word, advice, advice.ends_with('?') ? "" : ".");
}

}  // namespace

int runCommandLine(std::vector<std::string> arguments) {
  const std::vector<Syntax> commands = allCommands();
  if (arguments.empty()) {
    std::fputs(programHelp(commands).c_str(), stderr);
    return kCouldNot;
  }
  const std::string name = arguments.front();
  const auto found = std::ranges::find(commands, name, &Syntax::name);
  const Syntax* command = found == commands.end() ? nullptr : &*found;
  if (!command && !name.starts_with('-')) refuseCommand(name, commands);

  CLI::App program("", "vkscope");
  program.set_version_flag("--version", "vkscope " + programVersion(), kVersionHelp);
  program.require_subcommand(0, 1);
  CLI::App& app = command ? *program.add_subcommand(name) : program;
  if (command) {
    declare(app, *command);
    // The library would interpret some of a program's arguments, such as `[a,b]`, so it never sees them.
    if (const auto dashes = std::ranges::find(arguments, "--"); command->program && dashes != arguments.end()) {
      command->program->assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    refuseMissingValues(app, arguments);
  }
  try {
    program.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    std::fputs((command ? helpOf(*command) : programHelp(commands)).c_str(), stdout);
    return kFine;
  } catch (const CLI::CallForVersion& version) {
    return program.exit(version);
  } catch (const CLI::ParseError& problem) {
    const Words extras = program.remaining(true);
    fail(ErrorCode::InvalidParams, "{} See `vkscope {}--help`.",
         extras.empty() ? text("{}.", problem.what()) : explainExtra(app, command, extras.front()),
         command ? name + " " : "");
  }
  if (!command) refuseCommand(name, commands);
  return command->run();
}

}  // namespace vkscope::cli
