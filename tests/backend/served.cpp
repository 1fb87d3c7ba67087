#include "tests/backend/served.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "replay/base/error.h"

namespace vkscope::test {
namespace {

// The end that is read, and the end that is written.
std::pair<File, File> makePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(ErrorCode::Io, "cannot make a pipe: {}", systemReason());
  return {File(ends[0], "a pipe"), File(ends[1], "a pipe")};
}

}  // namespace

std::string builtProgram(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

ServeProcess::ServeProcess(const Environment& environment) {
  // A backend that dies should fail the test, not end it.
  std::signal(SIGPIPE, SIG_IGN);
  auto [theirInput, ourInput] = makePipe();
  auto [ourOutput, theirOutput] = makePipe();
  input_ = std::move(ourInput);
  output_ = std::move(ourOutput);
  process_ =
      std::make_unique<Process>(Command{.arguments = {builtProgram("vkscope"), "serve"},
                                        .environment = environment,
                                        .descriptors = {{0, theirInput.descriptor()}, {1, theirOutput.descriptor()}}});
}

ServeProcess::~ServeProcess() {
  closeInput();
  closeOutput();
  wait();
}

std::vector<int> ServeProcess::workers() const {
  const std::string wanted = text("PPid:\t{}", processId());
  std::vector<int> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream status(entry.path() / "status");
    // Until it runs its own program it has the server's name, and to stop it then would stop the server too.
    std::string line;
    if (!std::getline(status, line) || !line.starts_with("Name:\tvkscope-")) continue;
    while (std::getline(status, line))
      if (line == wanted) children.push_back(std::stoi(entry.path().filename()));
  }
  return children;
}

}  // namespace vkscope::test
