#include "plugins/sdk/filter_program.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::plugins {
namespace {

constexpr int kPollMilliseconds = 20;

File memoryFile(const char* name) {
  File file(memfd_create(name, MFD_CLOEXEC), name);
  if (!file.isOpen()) fail(ErrorCode::Io, "cannot make a file in memory for {}: {}", name, systemReason());
  return file;
}

std::string contentsOf(const File& file) {
  std::string contents(file.size(), '\0');
  file.readAt(0, contents.data(), contents.size());
  return contents;
}

}  // namespace

Filtered runFilter(Command command, ByteSpan input, std::chrono::seconds limit, const Monitor& monitor) {
  const File given = memoryFile("a program's input");
  const File output = memoryFile("a program's output");
  const File errors = memoryFile("a program's messages");
  given.write(input);
  lseek(given.descriptor(), 0, SEEK_SET);

  // The child holds this pipe open for as long as it lives, which gives its end something to poll.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(ErrorCode::Io, "cannot make a pipe: {}", systemReason());
  const File life(ends[0], "a pipe");
  File childsEnd(ends[1], "a pipe");
  command.descriptors = {{0, given.descriptor()}, {1, output.descriptor()}, {2, errors.descriptor()}, {3, ends[1]}};
  Process child(command);
  childsEnd = {};

  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (pollfd ended{life.descriptor(), POLLIN, 0}; poll(&ended, 1, kPollMilliseconds) <= 0;) {
    if (monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
    if (std::chrono::steady_clock::now() > deadline) return {.timedOut = true};
  }
  const ExitStatus status = child.wait();
  Filtered made{.output = contentsOf(output), .errors = contentsOf(errors)};
  if (status.code == 0) return made;
  // Ctrl-C reaches the child too.
  if (monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
  const std::string& said = made.errors;
  made.failure = status.describe() + (said.empty() ? "" : text(" ({})", said.substr(0, said.find('\n'))));
  return made;
}

}  // namespace vkscope::plugins
