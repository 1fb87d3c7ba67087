#include "backend/cli/view.h"

#include <cerrno>

#include "backend/cli/command_list.h"
#include "backend/cli/interrupt.h"
#include "backend/cli/plugins.h"
#include "backend/cli/terminal.h"
#include "backend/http/server.h"
#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/base/installation.h"
#include "replay/base/process.h"

namespace vkscope::cli {
namespace {

// A browser may stay in the foreground of xdg-open, and must outlive us, so a shell leaves it in the background.
bool openBrowser(const std::string& address) {
  constexpr const char* kScript = R"(command -v xdg-open >/dev/null && { xdg-open "$0" >/dev/null 2>&1 & })";
  return Process({.arguments = {"/bin/sh", "-c", kScript, address}}).wait().code == 0;
}

// The address is all that goes to standard output, so that a script can read it.
int serveUntilInterrupted(backend::Host& host, uint16_t port, bool browser, const std::string& fragment = "") {
  deferInterrupts();
  const auto announce = [&](const std::string& root) {
    const std::string address = root + fragment;
    Terminal(stdout).line({{address, Style::Command}});
    if (std::fflush(stdout) != 0 && errno != EPIPE)
      fail(ErrorCode::Io, "cannot write to standard output: {}", systemReason());
    const bool opening = browser && openBrowser(address);
    Terminal(stderr).line({opening ? "Opening that address in your browser. " : "Open that address in a browser. ",
                           "Keep it to yourself, since it holds this run's token. Ctrl-C ends."});
  };
  http::serve(host,
              {.port = port, .views = installation::viewsFolder(), .listening = announce, .stopping = interrupted});
  return kFine;
}

struct OtherSide {
  std::optional<std::string> path;
  std::optional<std::string> device;
};

int view(const Options& options, const HttpOptions& wanted, const OtherSide& other) {
  if (!installation::viewsFolder()) fail(ErrorCode::Unsupported, "{}", http::kNoViews);
  backend::Host host(wantedPlugins());
  // It is opened first, since a page whose address names no trace shows the last.
  std::optional<std::string> compared;
  if (other.path || other.device) {
    const protocol::OpenTraceParams side{.path = other.path.value_or(options.open.path),
                                         .device = other.device ? other.device : options.open.device};
    compared = host.call<protocol::OpenTrace>(side, {}).trace;
  }
  const std::string trace = host.call<protocol::OpenTrace>(options.open, {}).trace;
  return serveUntilInterrupted(host, wanted.port, !wanted.noBrowser,
                               compared ? text("#trace={}&compare={}", trace, *compared) : "");
}

}  // namespace

Argument& addPort(Syntax& command, HttpOptions& wanted) {
  return command.option("--port", "N", wanted.port, "Listen on this port of 127.0.0.1 (default: a free one)");
}

int serveHttp(const HttpOptions& wanted) {
  backend::Host host(wantedPlugins());
  return serveUntilInterrupted(host, wanted.port, false);
}

Syntax viewCommand() {
  Syntax command("view FILE [OPTIONS]", "Explore a trace in a browser",
                 R"(It prints the address, and serves it to this machine alone until Ctrl-C.

Examples:
  vkscope view game.vkscope
  vkscope view before.vkscope --compare after.vkscope
  vkscope view game.vkscope --no-browser --port 8400    # for ssh -L 8400:127.0.0.1:8400)");
  auto& wanted = command.keep<HttpOptions>();
  command.addTrace();
  command.addDevice();
  auto& other = command.keep<OtherSide>();
  command.option("--compare", "OTHER", other.path, "Show it side by side with this trace").takes(Value::Trace);
  command
      .option("--compare-device", "ID", other.device, "Replay the other side on this device; alone, that side is FILE")
      .takes(Value::Device);
  addPort(command, wanted);
  command.flag("--no-browser", wanted.noBrowser, "Only print the address");
  command.run = [&options = command.options(), &wanted, &other] { return view(options, wanted, other); };
  return command;
}

}  // namespace vkscope::cli
