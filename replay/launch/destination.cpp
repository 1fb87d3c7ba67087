#include "replay/launch/destination.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/capture/settings.h"
#include "replay/launch/executable.h"

namespace vkscope::launch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTraceName = "trace";

// Empty when there is none.
std::string obstacleTo(const fs::path& output, const std::vector<std::string>& commandLine) {
  std::error_code problem;
  const fs::file_status status = fs::status(output, problem);
  if (!fs::status_known(status)) return problem.message();
  if (fs::is_directory(status))
    return text("it is a directory; name a file, such as {}", (output / "trace.vkscope").string());
  if (!fs::exists(status)) {
    if (output.has_parent_path() && !fs::is_directory(output.parent_path(), problem))
      return text("there is no folder {}", output.parent_path().string());
    return {};
  }
  if (!fs::is_regular_file(status)) return "it is not a regular file";
  if (fs::equivalent(output, executableOf(commandLine.front()), problem)) return "it is the program itself";
  for (size_t index = 1; index < commandLine.size(); ++index)
    if (fs::equivalent(output, commandLine[index], problem)) return "it is also one of the program's arguments";
  return access(output.c_str(), W_OK) == 0 ? "" : systemReason();
}

}  // namespace

Destination::Destination(const std::string& output, const std::vector<std::string>& commandLine) : output_(output) {
  if (output.empty()) fail(ErrorCode::InvalidParams, "the output's name is empty");
  const std::string obstacle = obstacleTo(output_, commandLine);
  if (!obstacle.empty()) fail(ErrorCode::Io, "cannot write {}: {}", output, obstacle);

  std::error_code problem;
  target_ = fs::absolute(output_, problem);
  if (problem) fail(ErrorCode::Io, "cannot write {}: {}", output, problem.message());
  // By hand, since the link may lead to a file that is not there yet. A loop of links was refused above.
  while (fs::is_symlink(target_, problem)) target_ = target_.parent_path() / fs::read_symlink(target_);

  // Beside the output, so that renaming stays in one file system, and so that making it proves we may write there.
  std::string folder = target_.parent_path() / ".vkscope-XXXXXX";
  if (!mkdtemp(folder.data())) fail(ErrorCode::Io, "cannot write {}: {}", output, systemReason());
  folder_ = folder;
  // With this name taken, every process adds its id to its traces' names.
  const File taken(open(tracePath().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "");
  if (taken.isOpen()) return;
  const std::string reason = systemReason();
  fs::remove(folder_, problem);
  fail(ErrorCode::Io, "cannot write {}: {}", output, reason);
}

Destination::~Destination() {
  std::error_code ignored;
  if (!stranded_) fs::remove_all(folder_, ignored);
}

std::string Destination::tracePath() const { return folder_ / kTraceName; }
std::string Destination::statusPath() const { return folder_ / "status"; }

std::vector<std::string> Destination::staged() const {
  std::error_code gone;
  std::vector<std::string> traces;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, gone))
    if (entry.path().stem() == kTraceName && entry.path().has_extension()) traces.push_back(entry.path());
  std::ranges::sort(traces, {}, [](const std::string& trace) { return std::pair(trace.size(), trace); });
  return traces;
}

void Destination::checkFolder() const {
  if (std::error_code gone; !fs::is_directory(folder_, gone))
    fail(ErrorCode::Io, "cannot write {}: its folder was removed or emptied while the program ran", output_.string());
}

std::string Destination::publish(const std::string& trace) {
  const int process = std::stoi(fs::path(trace).extension().string().substr(1));
  uint64_t& number = lastNumbers_[process];
  std::error_code problem;
  std::string path = output_;
  do {
    ++number;
    if (firstProcess_)
      path = capture::traceName(output_, process == firstProcess_ ? std::nullopt : std::optional(process), number);
  } while (firstProcess_ && fs::exists(fs::symlink_status(path, problem)));
  fs::rename(trace, firstProcess_ ? fs::path(path) : target_, problem);
  if (problem) {
    stranded_ = true;
    fail(ErrorCode::Io, "cannot write {}: {}. The trace is at {}", path, problem.message(), trace);
  }
  if (!firstProcess_) firstProcess_ = process;
  return path;
}

}  // namespace vkscope::launch
