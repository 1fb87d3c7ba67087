#include "backend/mcp/capture.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <mutex>
#include <thread>

#include "backend/external/plugin_process.h"
#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/launch/descendants.h"
#include "replay/launch/supervisor.h"

namespace vkscope::mcp {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPollInterval{10};
// For a program whose trace is ready to end by itself. Most would run until their window is closed.
constexpr std::chrono::seconds kGrace{2};
constexpr size_t kKeptOutput = 2000;

// Keeps the end of what a program prints.
class Tail {
 public:
  Tail() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      fail(ErrorCode::Io, "cannot collect the program's output: {}", systemReason());
    reading_ = File(ends[0], "the program's output");
    writing_ = File(ends[1], "the program's output");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
  }

  int descriptor() const { return writing_.descriptor(); }

  // One pipeful at most, so that a program that never stops printing cannot keep us here.
  const std::string& collect() {
    std::string fresh(size_t{1} << 16U, '\0');
    const ssize_t got = read(reading_.descriptor(), fresh.data(), fresh.size());
    if (got > 0) kept_.append(fresh, 0, got);
    if (kept_.size() > kKeptOutput) kept_.replace(0, kept_.size() - kKeptOutput + 3, "...");
    return kept_;
  }

 private:
  File reading_;
  File writing_;
  std::string kept_;
};

// Holds a trace's name with an empty file, so that no other call or server takes it while the program runs.
class Reservation {
 public:
  explicit Reservation(const std::string& path) : path_(path) {
    const File made(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), path);
    if (!made.isOpen()) fail(ErrorCode::Io, "cannot write {}: {}", path, systemReason());
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (std::error_code gone; fs::is_empty(path_, gone)) fs::remove(path_, gone);
  }

 private:
  fs::path path_;
};

// The shell that enters the folder would give only an exit status.
void checkFolder(const launch::Request& request) {
  if (request.folder.empty()) return;
  if (access((request.folder + "/.").c_str(), X_OK) != 0)
    fail(ErrorCode::InvalidParams, "cannot enter {}: {}; correct \"cwd\"", request.folder, systemReason());
  if (const auto obstacle = backend::external::obstacleToStarting(request.program.front(), request.folder))
    fail(ErrorCode::Io, "cannot start the program: {}", *obstacle);
}

}  // namespace

Launched runProgram(Launch wanted, const Monitor& monitor, const std::function<void()>& started) {
  checkFolder(wanted.request);
  const Reservation reservation(wanted.request.output);
  static std::timed_mutex oneAtATime;
  // One that was just cancelled needs a moment to end.
  const std::unique_lock lock(oneAtATime, kGrace);
  if (!lock) fail(ErrorCode::InvalidParams, "another capture is running; wait for its reply, or cancel it");

  Tail output;
  const File nothing(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
  launch::Request& request = wanted.request;
  request.descriptors = {
      {STDIN_FILENO, nothing.descriptor()}, {STDOUT_FILENO, output.descriptor()}, {STDERR_FILENO, output.descriptor()}};
  const Clock::time_point began = Clock::now();
  std::optional<Clock::time_point> readyAt;
  std::string whyStopped;
  request.published = [&](const std::string&, const std::vector<std::string>&) {
    if (!readyAt) readyAt = Clock::now();
  };
  request.stopping = [&] { return !whyStopped.empty(); };

  const launch::Descendants descendants(request);
  launch::Supervisor supervisor(request, launch::Supervisor::Signals::Kept);
  started();
  for (; supervisor.step(); std::this_thread::sleep_for(kPollInterval)) {
    output.collect();
    const std::chrono::duration<double> taken = Clock::now() - began;
    monitor.progress("Running the program", taken / wanted.limit);
    if (!whyStopped.empty()) continue;
    if (monitor.cancelled())
      whyStopped = "was stopped by a cancellation";
    else if (readyAt && Clock::now() - *readyAt > kGrace)
      whyStopped = "was stopped once its trace was ready";
    else if (taken > wanted.limit)
      whyStopped = text("was stopped at the time limit of {} s, which \"timeout\" sets", wanted.limit.count());
  }
  if (monitor.cancelled()) fail(ErrorCode::Cancelled, "the capture was cancelled");

  const std::string printed = output.collect();
  try {
    const launch::Result result = supervisor.finish();
    return {result.traces, result.warnings, whyStopped.empty() ? result.program.describe() : whyStopped, printed};
  } catch (const Error& error) {
    fail(error.code(), "{}.{}{}", error.what(), whyStopped.empty() ? "" : text(" It {}.", whyStopped),
         printed.empty() ? "" : " It printed: " + printed);
  }
}

}  // namespace vkscope::mcp
