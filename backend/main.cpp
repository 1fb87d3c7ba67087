#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>

#include "backend/cli/commands.h"
#include "backend/cli/interrupt.h"
#include "backend/cli/terminal.h"
#include "replay/base/error.h"
#include "replay/base/file.h"

int main(int count, char** arguments) {
  using namespace vkscope;
  // A worker or a client that goes away is an error to report, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  int status = cli::kCouldNot;
  try {
    const int finished = cli::runCommandLine({arguments + 1, arguments + count});
    // A reader such as `head` may have seen enough.
    if ((std::fflush(stdout) != 0 || std::ferror(stdout)) && errno != EPIPE)
      fail(ErrorCode::Io, "cannot write to standard output: {}", systemReason());
    status = finished;
  } catch (const std::exception& error) {
    if (!cli::interrupted()) cli::Terminal(stderr).line({{"error: ", cli::Style::Bad}, error.what()});
  }
  cli::endIfInterrupted();
  return status;
}
