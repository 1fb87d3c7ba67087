// The command `vkscope debug`: its arguments, its backend, and where its lines come from.
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <cstdlib>
#include <iostream>

#include "backend/cli/cache_options.h"
#include "backend/cli/command_list.h"
#include "backend/cli/interrupt.h"
#include "backend/cli/plugins.h"
#include "backend/cli/sessions.h"
#include "backend/debug/debugger.h"
#include "backend/debug/line_editor.h"
#include "backend/named_socket.h"

namespace vkscope::debug {
namespace {

struct DebugOptions {
  std::optional<std::string> file;
  std::vector<std::string> commands;
  std::optional<std::string> session;
  std::optional<std::string> idleTimeout;
  bool listSessions = false;
  std::optional<std::string> endSession;
};

// The last two steps of the path.
std::string promptAt(const std::string& path) {
  const size_t last = path.rfind('/');
  const size_t before = last == 0 ? 0 : path.rfind('/', last - 1);
  return text("vkscope {}{}> ", before == 0 ? "" : "...", path.substr(before));
}

int converse(Debugger& debugger) {
  catchCtrlC();
  debugger.link.beginLoading();
  LineEditor editor(debugger.link,
                    [&](const auto& before, const auto& typed) { return debugger.choices(before, typed); });
  if (!debugger.alwaysJson) {
    if (!debugger.mark.path.starts_with("/performance")) debugger.run("list");
    debugger.hint("`go 1` enters a row, `find WORDS` searches, and `help` lists the commands. Tab completes.");
  }
  for (bool isLoading = true; !debugger.isOver;) {
    // Whatever is then read from the device may be wrong, so this is said unasked.
    if (isLoading && !debugger.link.loading()) {
      isLoading = false;
      const auto verified = debugger.link.call<protocol::GetLastReplay>({}).verification;
      if (const auto& failure = debugger.link.loadingFailure()) debugger.warn({"only browsing works: " + *failure});
      if (verified && verified->verdict == protocol::Verdict::Mismatch)
        debugger.warn({"the replay is not what the program produced; `vkscope replay FILE` says where"});
    }
    const std::optional<std::string> line = editor.read(promptAt(debugger.mark.path));
    if (!line) break;
    if (!debugger.run(*line) && debugger.link.isLost()) return cli::kCouldNot;
  }
  return cli::kFine;
}

// A script ends at its first failure, since the commands after a `go` that failed would be about something else.
int follow(Debugger& debugger, const std::vector<std::string>& commands) {
  size_t count = 0;
  for (std::string line; !debugger.isOver && !cli::interrupted(); ++count) {
    if (commands.empty() ? !std::getline(std::cin, line) : count == commands.size()) break;
    if (!commands.empty()) line = commands[count];
    if (!debugger.alwaysJson && commands.size() != 1 && !split(line).words.empty())
      debugger.out.line({{promptAt(debugger.mark.path) + line, Style::Faint}});
    if (!debugger.run(line)) return cli::kCouldNot;
  }
  return debugger.hasFound ? cli::kFoundSomething : cli::kFine;
}

int runOn(Link& link, const cli::Options& options, const DebugOptions& wanted) {
  Debugger debugger(link, options.json);
  debugger.session = wanted.session;
  debugger.mark = link.call<protocol::KeepBookmark>({});
  const bool isTyped = wanted.commands.empty() && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
  return isTyped ? converse(debugger) : follow(debugger, wanted.commands);
}

int debug(const cli::Options& options, const DebugOptions& wanted) {
  if (wanted.listSessions || wanted.endSession) {
    if (wanted.file || !wanted.commands.empty())
      fail(ErrorCode::InvalidParams, "--list-sessions and --end-session take no trace and no command");
    return wanted.endSession ? cli::endSession(*wanted.endSession, options.json) : cli::listSessions(options.json);
  }
  // Before there are threads. libedit reads letters in the user's encoding, and an installed copy of it would look for
  // the descriptions of terminals only where it was built.
  std::setlocale(LC_CTYPE, "");
  setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:", 0);
  if (wanted.session) {
    cli::JoinedSession joined = cli::joinSession({.name = *wanted.session,
                                                  .trace = wanted.file,
                                                  .device = options.open.device,
                                                  .idleTimeout = wanted.idleTimeout,
                                                  .backendArguments = cli::pluginArguments()});
    for (const std::string& note : joined.notes) cli::Terminal(stderr).line({note});
    cli::deferInterrupts();
    Link link(std::move(joined.socket));
    link.trace = joined.trace;
    if (const auto& budgets = cli::wantedCacheBudgets(); budgets.checkpoints || budgets.thumbnails)
      link.call<protocol::SetCacheBudgets>(budgets);
    return runOn(link, options, wanted);
  }

  if (!wanted.file) fail(ErrorCode::InvalidParams, "FILE is required, unless --session names one that is running");
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail(ErrorCode::Io, "cannot start the backend: {}", systemReason());
  cli::deferInterrupts();
  backend::Host host(cli::wantedPlugins());
  const backend::SocketClient served(host, File(ends[0], "the debugger"));
  Link link(File(ends[1], "the backend"));
  link.trace = link.call<protocol::OpenTrace>({.path = *wanted.file, .device = options.open.device});
  return runOn(link, options, wanted);
}

}  // namespace
}  // namespace vkscope::debug

vkscope::cli::Syntax vkscope::cli::debugCommand() {
  Syntax command(
      "debug FILE [OPTIONS]", "Explore and debug a trace in the terminal",
      R"(The trace is a tree of commands, api_calls, resources, performance and insights. Move through it with list, go,
find and info; read images and buffers with print and fetch; and ask why, history, debug, profile and diff. Every list
numbers its rows and names the commands that they take, and help explains each.

Commands come from -c, from a pipe, or from the keyboard. A script stops at its first error, with status 2; it ends with
1 if nan, bounds, diff or wait found something. With --json, each command prints one line of JSON.

Examples:
  vkscope debug game.vkscope
  vkscope debug game.vkscope -c help
  vkscope debug game.vkscope -c 'find Crate' -c 'why 1'    # Missing or black?
  vkscope debug game.vkscope -c profile -c 'profile 1'     # Slow?
  vkscope debug sum.vkscope -c 'why @Result [37]'          # A wrong number?
  vkscope debug game.vkscope -s work -c 'go Shadows'       # Keep it open,
  vkscope debug -s work -c print                           # and go on from there.)");
  auto& wanted = command.keep<debug::DebugOptions>();
  command.positional("FILE", wanted.file, "The trace; optional for a session that is running").takes(Value::Trace);
  command.option("-c,--command", "COMMAND", wanted.commands, "Run it and leave; may be repeated");
  command
      .option("-s,--session", "NAME", wanted.session,
              "Start or rejoin a session, which keeps the trace open and your place")
      .takes(Value::Session);
  command
      .option("--idle-timeout", "TIME", wanted.idleTimeout,
              "End it after so long unused: 90s, 2h or never; 30m by default")
      .needs("--session");
  command.flag("--list-sessions", wanted.listSessions, "List the sessions").excludes("--session");
  command.option("--end-session", "NAME", wanted.endSession, "End one")
      .takes(Value::Session)
      .excludes("--session")
      .excludes("--list-sessions");
  command.addDevice();
  command.addJson();
  command.run = [&options = command.options(), &wanted] { return debug::debug(options, wanted); };
  return command;
}
