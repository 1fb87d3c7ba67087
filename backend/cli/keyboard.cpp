#include "backend/cli/keyboard.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <tuple>

#include "replay/base/error.h"

namespace vkscope::cli {

Keyboard::Keyboard() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(ErrorCode::Io, "cannot make the program's input: {}", systemReason());
  programEnd_ = File(ends[0], "the program's input");
  ourEnd_ = File(ends[1], "the program's input");
  // A program that never reads must not hold us up.
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
}

bool Keyboard::enterPressed() {
  // In the background, reading would stop us.
  if (const pid_t foreground = tcgetpgrp(STDIN_FILENO); foreground > 0 && foreground != getpgrp()) return false;
  if (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 0) <= 0) return false;
  // A terminal gives one line at a time.
  std::array<char, 4096> line{};
  const ssize_t size = read(STDIN_FILENO, line.data(), line.size());
  if (size == 1 && (line[0] == '\n' || line[0] == '\r')) return true;
  if (size == 0) ourEnd_ = File();
  if (size > 0 && ourEnd_.isOpen()) std::ignore = write(ourEnd_.descriptor(), line.data(), size);
  return false;
}

}  // namespace vkscope::cli
