#include "replay/capture/outlet.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "replay/base/error.h"

namespace vkscope::capture {
namespace {

// This kind of lock ends with the process, and a forked child does not inherit it. Where a file system has none, the
// launcher only learns later what they would have told it.
void hold(const File& file, short kind) {
  const struct flock whole{.l_type = kind, .l_whence = SEEK_SET};
  fcntl(file.descriptor(), F_SETLK, &whole);
}

}  // namespace

Outlet::Outlet(const std::string& output, const std::string& statusPath)
    : output_(output.empty() ? "" : std::filesystem::absolute(output).string()),
      statusFile_(open(statusPath.c_str(), O_RDWR | O_CLOEXEC), statusPath) {
  if (!statusFile_.isOpen() || statusFile_.size() < sizeof(Status)) return;
  void* page = mmap(nullptr, sizeof(Status), PROT_READ | PROT_WRITE, MAP_SHARED, statusFile_.descriptor(), 0);
  if (page != MAP_FAILED) status_ = static_cast<Status*>(page);
  hold(statusFile_, F_RDLCK);
}

Outlet::~Outlet() {
  if (hasLauncher()) munmap(status_, sizeof(Status));
}

File Outlet::createTrace() {
  File file;
  if (base_.empty()) {
    file = File::createNew(output_);
    base_ = file.isOpen() ? output_ : traceName(output_, getpid(), 1);
    number_ = file.isOpen() ? 1 : 0;
  }
  while (!file.isOpen()) file = File::createNew(traceName(base_, std::nullopt, ++number_));
  hold(file, F_WRLCK);
  unfinished_ = file.name();
  return file;
}

void Outlet::removeTrace() noexcept {
  if (!unfinished_.empty()) unlink(unfinished_.c_str());
  unfinished_.clear();
}

void Outlet::complain(const char* reason) const noexcept {
  std::snprintf(status_->error, sizeof status_->error, "%s", reason);
  if (hasLauncher()) return;
  try {
    // Not through stdio, since standard error may be a file that has met the same size limit.
    const std::string line = text("vkscope: the capture was abandoned: {}\n", reason);
    File(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "").write(bytesOf(line.data(), line.size()));
  } catch (const std::exception&) {
    // There is nobody left to tell, so ignore it.
  }
}

}  // namespace vkscope::capture
