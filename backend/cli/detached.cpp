#include "backend/cli/detached.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <sstream>
#include <thread>

#include "backend/cli/commands.h"
#include "backend/cli/interrupt.h"
#include "backend/named_socket.h"

namespace vkscope::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::minutes kDefaultIdleTimeout{30};
// A signal may be taken by any thread, so the main one looks this often.
constexpr std::chrono::milliseconds kTick{100};
constexpr std::string_view kReady = "\n";

class HeldTrace {
 public:
  HeldTrace(backend::Host& host, const std::string& name, SessionState state) : host_(host), state_(std::move(state)) {
    const std::scoped_lock lock(mutex_);
    state_.trace = host_.call<protocol::OpenTrace>({.path = state_.path, .shared = true}, {}).trace;
    state_.lastLeft = Clock::now();
    socket_.emplace(host_, name, state_.toNotice(),
                    backend::ClientHooks{.arrives = [this] { return admit(); }, .leaves = [this] { dismiss(); }});
  }

  // Once this is true it admits nobody, so a client that comes too late can start the session anew.
  bool isOver() {
    const std::scoped_lock lock(mutex_);
    const bool expired = state_.idleTimeout.count() > 0 && state_.idleTime() >= state_.idleTimeout;
    // With no socket nobody could ever end it.
    over_ = interrupted() || expired || (state_.clients == 0 && !(socket_ && socket_->isReachable()));
    return over_;
  }

 private:
  bool admit() {
    const std::scoped_lock lock(mutex_);
    if (over_) return false;
    ++state_.clients;
    followFile();
    publish();
    return true;
  }

  void dismiss() {
    const std::scoped_lock lock(mutex_);
    --state_.clients;
    state_.lastLeft = Clock::now();
    publish();
  }

  // A file that has not changed gives the same trace. Clients that have the old one keep it until they leave.
  void followFile() {
    try {
      protocol::OpenTraceParams params{.path = state_.path, .shared = true};
      for (const protocol::OpenedTrace& each : host_.call<protocol::ListTraces>({}, {}).traces)
        if (each.trace == state_.trace) params.device = each.device;
      const std::string present = host_.call<protocol::OpenTrace>(params, {}).trace;
      host_.call<protocol::CloseTrace>({.trace = std::exchange(state_.trace, present)}, {});
    } catch (const std::exception&) {
      return;  // The client meets the same fault as it opens the file, and can report it.
    }
  }

  void publish() const {
    try {
      if (!over_ && socket_) socket_->replaceNotice(state_.toNotice());
    } catch (const Error&) {
      return;  // A full disk only makes the list of sessions stale.
    }
  }

  backend::Host& host_;
  std::mutex mutex_;
  SessionState state_;
  bool over_ = false;
  std::optional<backend::NamedSocket> socket_;  // Last, since its clients use the rest until it ends.
};

// Whoever reads our starter's output waits for every holder of it, and a terminal that closes ends its own processes.
void letGoOfAllBut(int kept) {
  setsid();
  std::signal(SIGTERM, SIG_DFL);
  std::vector<int> held;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    held.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : held)
    if (descriptor != kept) close(descriptor);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) open("/dev/null", O_RDWR);
}

std::string readToEnd(const File& pipe) {
  std::string all;
  std::array<char, 256> part{};
  for (ssize_t count = 0; (count = read(pipe.descriptor(), part.data(), part.size())) != 0;) {
    if (count > 0) all.append(part.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  return all;
}

}  // namespace

std::chrono::seconds SessionState::idleTime() const {
  return clients > 0 ? std::chrono::seconds() : std::chrono::floor<std::chrono::seconds>(Clock::now() - lastLeft);
}

std::string SessionState::toNotice() const {
  return text("{} {} {} {} {}", trace, clients, lastLeft.time_since_epoch().count(), idleTimeout.count(), path);
}

SessionState SessionState::fromNotice(const std::string& notice) {
  SessionState state;
  Clock::rep ticks = 0;
  std::chrono::seconds::rep timeout = 0;
  std::istringstream words(notice);
  words >> state.trace >> state.clients >> ticks >> timeout >> std::ws;
  std::getline(words, state.path, '\0');
  state.lastLeft = Clock::time_point(Clock::duration(ticks));
  state.idleTimeout = std::chrono::seconds(timeout);
  return state;
}

std::chrono::seconds idleTimeoutOf(const std::optional<std::string>& typed) {
  if (!typed) return kDefaultIdleTimeout;
  if (*typed == "never") return {};
  uint32_t count = 0;
  const char* end = typed->data() + typed->size();
  const std::string_view unit(std::from_chars(typed->data(), end, count).ptr, end);
  if (count > 0 && unit == "s") return std::chrono::seconds(count);
  if (count > 0 && unit == "m") return std::chrono::minutes(count);
  if (count > 0 && unit == "h") return std::chrono::hours(count);
  fail(ErrorCode::InvalidParams, "--idle-timeout must be a time such as 90s, 10m or 2h, or never; not \"{}\"", *typed);
}

void detachSession(const std::string& name, const std::string& trace, std::chrono::seconds idleTimeout,
                   const std::function<std::unique_ptr<backend::Host>()>& makeHost) {
  if (trace.empty()) fail(ErrorCode::InvalidParams, "the trace's path is empty");
  // A link is kept as one, so that the session follows it when it is pointed elsewhere.
  const std::filesystem::path whole = std::filesystem::absolute(trace);
  const std::string path = std::filesystem::weakly_canonical(whole.parent_path()) / whole.filename();

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(ErrorCode::Io, "cannot start the session: {}", systemReason());
  const File fromChild(ends[0], "the session");
  File toParent(fcntl(File(ends[1], "").descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "the session's starter");
  const pid_t child = fork();
  if (child < 0) fail(ErrorCode::Io, "cannot start the session: {}", systemReason());
  if (child > 0) {
    toParent = {};
    const std::string answer = readToEnd(fromChild);
    if (answer != kReady) fail(ErrorCode::Io, "{}", answer.empty() ? "the session died as it started" : answer);
    return;
  }

  // A starter that has gone is no reason to stop.
  const auto answer = [&](std::string_view words) {
    std::ignore = write(toParent.descriptor(), words.data(), words.size());
    toParent = {};
  };
  int status = kFine;
  try {
    letGoOfAllBut(toParent.descriptor());
    deferInterrupts();
    const std::unique_ptr<backend::Host> host = makeHost();
    HeldTrace held(*host, name, {.path = path, .idleTimeout = idleTimeout});
    answer(kReady);
    while (!held.isOver()) std::this_thread::sleep_for(kTick);
  } catch (const std::exception& error) {
    answer(error.what());
    status = kCouldNot;
  }
  _exit(status);
}

}  // namespace vkscope::cli
