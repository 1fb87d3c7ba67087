#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "backend/cli/commands.h"
#include "backend/cli/interrupt.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "backend/connection.h"
#include "backend/dap/adapter.h"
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

}  // namespace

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
  backend::Host host;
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
  backend::Host host;
  const backend::SocketClient served(host, File(ends[0], "the adapter"));
  dap::serveEditor(File(ends[1], "the backend").descriptor(), input.descriptor(), output.descriptor());
  return kFine;
}

}  // namespace vkscope::cli
