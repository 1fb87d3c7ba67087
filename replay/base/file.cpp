#include "replay/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "replay/base/error.h"
#include "replay/base/utf8.h"

namespace vkscope {
namespace {

// A write past the size limit also raises SIGXFSZ, which would kill a program that the layer is only a guest in.
ssize_t writeWithoutSignal(int descriptor, ByteSpan bytes) {
  sigset_t tooLarge;
  sigset_t before;
  sigemptyset(&tooLarge);
  sigaddset(&tooLarge, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &tooLarge, &before);
  const ssize_t put = write(descriptor, bytes.data(), bytes.size());
  const int reason = errno;
  if (const timespec now{}; put < 0 && reason == EFBIG) sigtimedwait(&tooLarge, nullptr, &now);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = reason;
  return put;
}

}  // namespace

std::string systemReason() { return std::generic_category().message(errno); }

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (isOpen()) close(descriptor_);
}

File File::openToRead(const std::string& path) {
  const std::string found = pathOnDisk(path);
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  File file(open(found.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), found);
  struct stat status{};
  if (!file.isOpen() || fstat(file.descriptor_, &status) != 0)
    fail(ErrorCode::Io, "cannot open {}: {}", path, systemReason());
  if (!S_ISREG(status.st_mode))
    fail(ErrorCode::Io, "cannot open {}: it is {}", path, S_ISDIR(status.st_mode) ? "a directory" : "not a file");
  return file;
}

File File::createNew(const std::string& path) {
  File file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), path);
  if (!file.isOpen() && errno != EEXIST) fail(ErrorCode::Io, "cannot write {}: {}", path, systemReason());
  return file;
}

uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail(ErrorCode::Io, "cannot read {}: {}", name_, systemReason());
  return static_cast<uint64_t>(status.st_size);
}

File::Identity File::identity() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail(ErrorCode::Io, "cannot read {}: {}", name_, systemReason());
  return {status.st_dev, status.st_ino, uint64_t(status.st_size), uint64_t(status.st_mtim.tv_sec),
          uint64_t(status.st_mtim.tv_nsec)};
}

void File::readAt(uint64_t offset, void* into, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t got = pread(descriptor_, static_cast<char*>(into) + done, size - done, off_t(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) fail(ErrorCode::Io, "cannot read {}: {}", name_, got ? systemReason() : "it has become shorter");
    done += got;
  }
}

void File::write(ByteSpan bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = writeWithoutSignal(descriptor_, bytes);
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) fail(ErrorCode::Io, "cannot write {}: {}", name_, systemReason());
    bytes = bytes.subspan(put);
  }
}

void writeWholeFile(const std::string& path, ByteSpan bytes) {
  // Renaming would replace a link, a pipe or a device, when the user means what is behind it.
  std::error_code unresolved;
  std::filesystem::path target = std::filesystem::canonical(path, unresolved);
  if (unresolved) target = path;
  struct stat earlier{};
  const bool exists = !unresolved && stat(target.c_str(), &earlier) == 0;
  const bool inPlace = exists && !S_ISREG(earlier.st_mode);
  const auto require = [&](bool done) {
    if (!done) fail(ErrorCode::Io, "cannot write {}: {}", path, systemReason());
  };
  require(!exists || access(target.c_str(), W_OK) == 0);

  static std::atomic<unsigned> serial;
  const std::string written = inPlace ? target : target.parent_path() / text(".vkscope-{}-{}", getpid(), serial++);
  const File file(open(written.c_str(), O_WRONLY | O_CLOEXEC | (inPlace ? 0 : O_CREAT | O_EXCL), 0666), path);
  require(file.isOpen());
  if (inPlace) return file.write(bytes);
  try {
    if (exists) fchmod(file.descriptor(), earlier.st_mode & ACCESSPERMS);  // Some file systems have no permissions.
    file.write(bytes);
    // A network file system tells of a full disk only at a close.
    require(close(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0)) == 0);
    require(rename(written.c_str(), target.c_str()) == 0);
  } catch (...) {
    unlink(written.c_str());
    throw;
  }
}

}  // namespace vkscope
