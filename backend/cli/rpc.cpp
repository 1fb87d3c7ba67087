#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "backend/cli/command_list.h"
#include "backend/cli/detached.h"
#include "backend/cli/interrupt.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/plugins.h"
#include "backend/cli/terminal.h"
#include "backend/cli/view.h"
#include "backend/connection.h"
#include "backend/dap/adapter.h"
#include "backend/mcp/server.h"
#include "backend/named_socket.h"

namespace vkscope::cli {
namespace {

// Moves a standard stream to a descriptor that no child inherits, and leaves `standIn` in its place.
File takeStream(int stream, int standIn, const char* name) {
  File taken(fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), name);
  if (!taken.isOpen() || dup2(standIn, stream) < 0) fail(ErrorCode::Io, "cannot use {}: {}", name, systemReason());
  return taken;
}

// What a driver or a library prints must not get into a protocol's stream.
struct ProtocolStreams {
  File nothing{open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"};
  File input = takeStream(STDIN_FILENO, nothing.descriptor(), "standard input");
  File output = takeStream(STDOUT_FILENO, STDERR_FILENO, "standard output");
};

int call(const Options& options, const std::string& method, const std::string& params) {
  const protocol::Outcome<protocol::Json> parsed = protocol::parseJson(params);
  if (!parsed)
    fail(ErrorCode::InvalidParams, R"({}; give the parameters in single quotes, as in '{{"kind": "draw"}}')",
         parsed.fault().message);
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  Terminal(stdout).json(backend.dispatch(method, parsed.value()).value());
  return kFine;
}

int serve(const std::optional<std::string>& name) {
  if (isatty(STDIN_FILENO))
    Terminal(stderr).line({"Waiting for JSON-RPC messages; Ctrl-D ends. By hand, `vkscope call` is easier."});
  const auto [nothing, input, output] = ProtocolStreams();
  deferInterrupts(input.descriptor());
  backend::Host host(wantedPlugins());
  std::optional<backend::NamedSocket> socket;
  if (name) socket.emplace(host, *name);
  if (const auto fault = backend::serveClient(host, input.descriptor(), output.descriptor(), interrupted))
    fail(ErrorCode::Io, "{}", fault->message);
  return kFine;
}

int debugAdapter(const std::optional<std::string>& backendName) {
  if (isatty(STDIN_FILENO))
    Terminal(stderr).line({"Waiting for an editor's Debug Adapter Protocol messages; Ctrl-D ends."});
  const auto [nothing, input, output] = ProtocolStreams();
  deferInterrupts(input.descriptor());
  if (backendName) {
    dap::serveEditor(backend::connectToBackend(*backendName).descriptor(), input.descriptor(), output.descriptor());
    return kFine;
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail(ErrorCode::Io, "cannot start the backend: {}", systemReason());
  backend::Host host(wantedPlugins());
  const backend::SocketClient served(host, File(ends[0], "the adapter"));
  dap::serveEditor(File(ends[1], "the backend").descriptor(), input.descriptor(), output.descriptor());
  return kFine;
}

int serveAgent(const std::optional<std::string>& folder, bool mayLaunch) {
  if (isatty(STDIN_FILENO))
    Terminal(stderr).line({"Waiting for an agent's Model Context Protocol messages; Ctrl-D ends."});
  const mcp::Settings settings(folder, mayLaunch);
  const auto [nothing, input, output] = ProtocolStreams();
  deferInterrupts(input.descriptor());
  backend::Host host(wantedPlugins());
  mcp::serveAgent(host, settings, input.descriptor(), output.descriptor(), interrupted);
  return kFine;
}

}  // namespace

Syntax callCommand() {
  Syntax command("call FILE METHOD [JSON] [OPTIONS]", "Call one method and print its result as JSON",
                 R"(Examples:
  vkscope call game.vkscope rpc.discover    # describes every method
  vkscope call game.vkscope navigator/children
  vkscope call game.vkscope navigator/find '{"kind": "draw", "limit": 10}')");
  auto& method = command.keep<std::string>();
  auto& params = command.keep<std::string>() = "{}";
  command.addTrace();
  command.positional("METHOD", method, "The method's name").required();
  command.positional("JSON", params, "Its parameters, as an object");
  command.addDevice();
  command.flag("--json", command.options().json, "The result is JSON with or without this");
  command.run = [&options = command.options(), &method, &params] { return call(options, method, params); };
  return command;
}

Syntax serveCommand() {
  Syntax command("serve [OPTIONS]", "Answer JSON-RPC 2.0 on standard input and output, or over HTTP",
                 R"(Messages have Content-Length framing, as in LSP. It ends when its input ends and every
request is answered. With --http it prints an ADDRESS, and takes POSTs until Ctrl-C.

Examples:
  body='{"jsonrpc": "2.0", "id": 1, "method": "rpc.discover"}'
  printf 'Content-Length: %d\r\n\r\n%s' ${#body} "$body" | vkscope serve
  vkscope serve --http    # then: curl --json "$body" "${ADDRESS}rpc")");
  auto& wanted = command.keep<HttpOptions>();
  auto& overHttp = command.keep<bool>();
  auto& name = command.keep<std::optional<std::string>>();
  auto& held = command.keep<std::optional<std::string>>();
  auto& idleTimeout = command.keep<std::optional<std::string>>();
  command.flag("--http", overHttp, "Serve the methods and the web views on loopback");
  addPort(command, wanted).needs("--http");
  command.option("--name", "NAME", name, "Also serve `vkscope dap --backend NAME`").excludes("--http");
  command.option("--detach", "FILE", held, "Only leave a session of that name behind, with this trace open")
      .needs("--name")
      .takes(Value::Trace);
  command.option("--idle-timeout", "TIME", idleTimeout, "End it when unused for 90s, 2h or never (default: 30m)")
      .needs("--detach");
  command.run = [&overHttp, &wanted, &name, &held, &idleTimeout] {
    if (!name || !held) return overHttp ? serveHttp(wanted) : serve(name);
    detachSession(*name, *held, idleTimeoutOf(idleTimeout),
                  [] { return std::make_unique<backend::Host>(wantedPlugins()); });
    return kFine;
  };
  return command;
}

Syntax dapCommand() {
  Syntax command("dap [OPTIONS]", "Be an editor's debug adapter, on standard input and output",
                 R"(An editor starts it, and steps through a trace with the Debug Adapter Protocol.

Examples:
  vkscope dap    # the adapter's command in the editor, with launch attributes such as:
  {"trace": "game.vkscope", "stopOnEntry": true}
  {"program": "build/game", "args": ["--level", "2"], "frames": "20-22"})");
  auto& name = command.keep<std::optional<std::string>>();
  command.option("--backend", "NAME", name, "Share the traces of `vkscope serve --name NAME`").excludes("--plugin");
  command.run = [&name] { return debugAdapter(name); };
  return command;
}

Syntax mcpCommand() {
  Syntax command("mcp [OPTIONS]", "Give an AI agent tools, by the Model Context Protocol",
                 R"(An agent's client starts it, and talks on standard input and output. The agent can read any
trace that you can, writes only in the output folder, and replaces no file. With --allow-launch
it can run any program as you.

Examples:
  vkscope mcp
  vkscope mcp --output build/traces --allow-launch)");
  auto& output = command.keep<std::optional<std::string>>();
  auto& mayLaunch = command.keep<bool>();
  command.option("-o,--output", "FOLDER", output, "Where files go (default: ~/.cache/vkscope/agent)")
      .takes(Value::Folder);
  command.flag("--allow-launch", mayLaunch, "Offer the tool that runs a program and captures it");
  command.run = [&output, &mayLaunch] { return serveAgent(output, mayLaunch); };
  return command;
}

}  // namespace vkscope::cli
