#include "replay/base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope {
namespace {

std::vector<std::string> environmentOf(const Command& command) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry; ++entry)
    if (!command.environment.contains(std::string(*entry, strcspn(*entry, "=")))) entries.emplace_back(*entry);
  for (const auto& [name, value] : command.environment)
    if (value) entries.push_back(name + "=" + *value);
  return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string ExitStatus::describe() const {
  return signal ? text("was killed by signal {} ({})", signal, strsignal(signal)) : text("exited with status {}", code);
}

Process::Process(const Command& command) {
  std::vector<std::string> arguments = command.arguments;
  // posix_spawn takes a working folder only from glibc 2.29, and ours belongs to all our threads.
  if (!command.folder.empty())
    arguments.insert(arguments.begin(), {"/bin/sh", "-c", R"(cd -P "$0" && exec "$@")",
                                         (command.folder.starts_with('/') ? "" : "./") + command.folder});
  std::vector<std::string> environment = environmentOf(command);

  // Each descriptor first moves above all the child's numbers, so that placing one cannot overwrite another.
  std::vector<File> moved;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [theirs, ours] : command.descriptors) {
    moved.emplace_back(fcntl(ours, F_DUPFD_CLOEXEC, command.descriptors.rbegin()->first + 1), "");
    posix_spawn_file_actions_adddup2(&actions, moved.back().descriptor(), theirs);
  }

  // We may ignore or block signals; the child should not inherit that.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int signal : {SIGPIPE, SIGINT, SIGQUIT}) sigaddset(&signals, signal);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, command.group.value_or(0));
  constexpr short kSignals = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, command.group ? kSignals | POSIX_SPAWN_SETPGROUP : kSignals);

  const int problem = posix_spawnp(&id_, arguments.at(0).c_str(), &actions, &attributes, pointersTo(arguments).data(),
                                   pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = problem;
  if (problem) fail(ErrorCode::Io, "cannot start {}: {}", arguments[0], systemReason());
}

Process::~Process() {
  sendSignal(SIGKILL);
  collect(0);
}

void Process::sendSignal(int signal) const {
  if (!status_) kill(id_, signal);
}

ExitStatus Process::wait() {
  collect(0);
  return status_.value_or(ExitStatus{});
}

std::optional<ExitStatus> Process::poll() {
  collect(WNOHANG);
  return status_;
}

void Process::collect(int options) {
  while (!status_) {
    int status = 0;
    const int ended = waitpid(id_, &status, options);
    if (ended == 0) return;
    if (ended < 0 && errno == EINTR) continue;
    status_ =
        WIFSIGNALED(status) ? ExitStatus{128 + WTERMSIG(status), WTERMSIG(status)} : ExitStatus{WEXITSTATUS(status), 0};
  }
}

std::optional<std::string> environmentVariable(const char* name) {
  const char* value = getenv(name);
  if (!value || !*value) return std::nullopt;
  return value;
}

}  // namespace vkscope
