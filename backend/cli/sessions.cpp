#include "backend/cli/sessions.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "backend/cli/commands.h"
#include "backend/cli/detached.h"
#include "backend/cli/terminal.h"
#include "backend/named_socket.h"
#include "protocol/client.h"
#include "protocol/parts/plugins.h"
#include "protocol/spelling.h"
#include "replay/base/process.h"

namespace vkscope::cli {
namespace {

namespace fs = std::filesystem;
using backend::FoundBackend;

// A session may end just as a client comes, which then tries again.
constexpr int kMostAttempts = 20;
constexpr std::chrono::milliseconds kPause{20};
// After this a session that was asked to end is killed.
constexpr std::chrono::seconds kPatience{10};

std::string describeTime(std::chrono::seconds time) {
  const int64_t seconds = time.count();
  if (seconds >= 3600 && seconds % 3600 < 60) return text("{}h", seconds / 3600);
  if (seconds >= 3600) return text("{}h {}m", seconds / 3600, seconds % 3600 / 60);
  if (seconds >= 60 && seconds % 60 == 0) return text("{}m", seconds / 60);
  return seconds >= 60 ? text("{}m {}s", seconds / 60, seconds % 60) : text("{}s", seconds);
}

std::string describeTimeout(std::chrono::seconds timeout) {
  return timeout.count() > 0 ? describeTime(timeout) : "never";
}

[[noreturn]] void refuseAbsent(const std::string& name) {
  const std::vector<std::string> names = sessionNames();
  const std::vector<std::string_view> running(names.begin(), names.end());
  fail(ErrorCode::InvalidParams,
       "no session named \"{0}\" is running{1}. To start it: vkscope debug FILE --session {0}", name,
       running.empty() ? "" : text(" (running: {})", protocol::listed(running)));
}

SessionState stateOf(const FoundBackend& found) {
  if (!found.notice)
    fail(ErrorCode::InvalidParams, "\"{}\" is no session, but the backend of an editor or of `vkscope serve --name`",
         found.name);
  return SessionState::fromNotice(*found.notice);
}

// Gives the reason when this started none, which may be that another client was quicker.
std::optional<std::string> start(const SessionRequest& request, const std::string& trace) {
  const File errors(memfd_create("errors", MFD_CLOEXEC), "the session's errors");
  if (!errors.isOpen()) fail(ErrorCode::Io, "cannot start the session: {}", systemReason());
  Command command{
      .arguments = {fs::read_symlink("/proc/self/exe"), "serve", "--name=" + request.name, "--detach=" + trace},
      .descriptors = {{STDERR_FILENO, errors.descriptor()}}};
  if (request.idleTimeout) command.arguments.push_back("--idle-timeout=" + *request.idleTimeout);
  command.arguments.insert(command.arguments.end(), request.backendArguments.begin(), request.backendArguments.end());
  const ExitStatus status = Process(command).wait();
  if (status.code == 0) return std::nullopt;

  std::string reason(errors.size(), '\0');
  errors.readAt(0, reason.data(), reason.size());
  constexpr std::string_view kLead = "error: ";
  const size_t at = reason.find(kLead);
  if (at == std::string::npos) return text("the session's process {}", status.describe());
  return reason.substr(at + kLead.size(), reason.size() - at - kLead.size() - 1);
}

void refuseOtherTrace(const std::string& name, const std::string& asked, const std::string& held) {
  std::error_code absent;
  if (fs::equivalent(asked, held, absent) || fs::weakly_canonical(fs::absolute(asked), absent) == held) return;
  fail(ErrorCode::InvalidParams,
       "the session \"{0}\" has {1} open, not {2}. Choose another name, or end it: vkscope debug --end-session {0}",
       name, held, asked);
}

// False when the session ended before it answered.
bool openTrace(const SessionRequest& request, const SessionState& state, JoinedSession& joined) {
  protocol::Client client(joined.socket.descriptor(), joined.socket.descriptor());
  const auto listed = client.attempt<protocol::ListTraces>({});
  if (!listed && listed.fault().code == protocol::FaultCode::Io) return false;
  // The session has no standard error to warn on.
  for (const protocol::PluginInfo& plugin : client.call<protocol::ListPlugins>({}).plugins)
    if (plugin.problem) joined.notes.push_back(*plugin.problem);

  if (std::error_code absent; !fs::exists(state.path, absent))
    for (const protocol::OpenedTrace& each : listed.value().traces) {
      if (each.trace != state.trace) continue;
      joined.trace = request.device ? client.call<protocol::UseDevice>({each.trace, request.device}) : each;
      joined.notes.push_back(text("{} has been removed; the session still has it as it was.", state.path));
      return true;
    }
  joined.trace = client.call<protocol::OpenTrace>({.path = state.path, .device = request.device, .shared = true});
  if (joined.trace.trace != state.trace)
    joined.notes.push_back(text("{} has changed, so the session opened it again and starts afresh.", state.path));
  return true;
}

// A process that has ended has no program, even while nobody has collected its status.
bool endsWithin(int process, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (std::error_code gone; !fs::read_symlink(text("/proc/{}/exe", process), gone).empty();) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(kPause);
  }
  return true;
}

std::vector<FoundBackend> runningSessions() {
  std::vector<FoundBackend> running = backend::runningBackends();
  std::erase_if(running, [](const FoundBackend& each) { return !each.notice; });
  return running;
}

std::string jsonOf(const FoundBackend& session) {
  const SessionState state = stateOf(session);
  return text(R"({{"name":{},"trace":{},"pid":{},"clients":{},"idleSeconds":{},"idleTimeoutSeconds":{}}})",
              protocol::quote(session.name).text, protocol::quote(state.path).text, session.process, state.clients,
              state.idleTime().count(), state.idleTimeout.count() > 0 ? text("{}", state.idleTimeout.count()) : "null");
}

}  // namespace

JoinedSession joinSession(const SessionRequest& request) {
  if (request.trace && request.trace->empty()) fail(ErrorCode::InvalidParams, "the trace's path is empty");
  const std::chrono::seconds idleTimeout = idleTimeoutOf(request.idleTimeout);
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    JoinedSession joined;
    std::optional<FoundBackend> found = backend::findBackend(request.name);
    if (!found) {
      if (!request.trace) refuseAbsent(request.name);
      const std::optional<std::string> problem = start(request, *request.trace);
      found = backend::findBackend(request.name);
      if (!found && problem) fail(ErrorCode::Io, "{}", *problem);
      if (!found) continue;
      joined.started = !problem;
    }
    const SessionState state = stateOf(*found);
    if (request.trace) refuseOtherTrace(request.name, *request.trace, state.path);
    if (request.idleTimeout && idleTimeout != state.idleTimeout)
      joined.notes.push_back(
          text("The session keeps the idle timeout that it began with: {}.", describeTimeout(state.idleTimeout)));
    if (!joined.started && !request.backendArguments.empty())
      joined.notes.emplace_back("The session was running already, so it keeps the plugins that it began with.");
    joined.socket = std::move(found->socket);
    if (openTrace(request, state, joined)) return joined;
    std::this_thread::sleep_for(kPause);
  }
  fail(ErrorCode::Io, "the session \"{}\" ends each time before it answers", request.name);
}

int listSessions(bool json) {
  const std::vector<FoundBackend> running = runningSessions();
  const Terminal out(stdout);
  if (json) {
    std::string items;
    for (const FoundBackend& each : running) items += (items.empty() ? "" : ",") + jsonOf(each);
    out.json({text(R"({{"sessions":[{}]}})", items)});
    return kFine;
  }
  if (running.empty()) {
    out.line({"No session is running. To start one: ", {"vkscope debug FILE --session NAME", Style::Command}});
    return kFine;
  }
  std::vector<Row> rows{faint({"Session", "Idle", "Timeout", "Trace"})};
  for (const FoundBackend& each : running) {
    const SessionState state = stateOf(each);
    rows.push_back({{each.name, Style::Strong},
                    state.clients > 0 ? "in use" : describeTime(state.idleTime()),
                    describeTimeout(state.idleTimeout),
                    state.path});
  }
  out.table("lrrl", rows);
  out.line({"Rejoin one with ",
            {"vkscope debug --session NAME", Style::Command},
            ", or end it with ",
            {"--end-session NAME", Style::Command},
            "."});
  return kFine;
}

int endSession(const std::string& name, bool json) {
  const std::optional<FoundBackend> found = backend::findBackend(name);
  if (!found) refuseAbsent(name);
  const std::string described = jsonOf(*found);
  if (found->process <= 0) fail(ErrorCode::Io, "the session \"{}\" runs in another container; end it there", name);
  kill(found->process, SIGTERM);
  kill(found->process, SIGCONT);
  if (!endsWithin(found->process, kPatience)) {
    kill(found->process, SIGKILL);
    if (!endsWithin(found->process, kPatience))
      fail(ErrorCode::Io, "the session \"{}\" (process {}) does not end", name, found->process);
    std::ignore = backend::findBackend(name);  // This removes its socket.
  }
  if (json)
    Terminal(stdout).json({text(R"({{"ended":{}}})", described)});
  else
    Terminal(stdout).line({text("Ended the session \"{}\", which had {} open.", name, stateOf(*found).path)});
  return kFine;
}

std::vector<std::string> sessionNames() {
  std::vector<std::string> names;
  for (const FoundBackend& each : runningSessions()) names.push_back(each.name);
  return names;
}

}  // namespace vkscope::cli
