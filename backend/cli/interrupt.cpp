#include "backend/cli/interrupt.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <initializer_list>

namespace vkscope::cli {
namespace {

std::atomic<int> noted = 0;
std::atomic<int> inputToEnd = -1;

void note(int signal) {
  noted = signal;
  if (inputToEnd < 0) return;
  const int reason = errno;
  const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  dup2(nothing, inputToEnd);
  close(nothing);
  errno = reason;
}

}  // namespace

void deferInterrupts(int input) {
  inputToEnd = input;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = note;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
}

bool interrupted() { return noted != 0; }

void endIfInterrupted() {
  if (!interrupted()) return;
  std::signal(noted, SIG_DFL);
  std::raise(noted);
}

}  // namespace vkscope::cli
