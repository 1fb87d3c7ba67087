// Owned file descriptors, and files that are written whole or not at all.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "replay/base/bytes.h"

namespace vkscope {

// Every failure is an Io error that holds the file's name and the system's reason.
class File {
 public:
  File() = default;
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  // Opens a regular file.
  static File openToRead(const std::string& path);
  // The result is not open when the path exists already.
  static File createNew(const std::string& path);

  bool isOpen() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  uint64_t size() const;

  // Equal for two openings of one file that was not written in between.
  using Identity = std::array<uint64_t, 5>;
  Identity identity() const;

  // Safe from several threads at once.
  void readAt(uint64_t offset, void* into, size_t size) const;
  void write(ByteSpan bytes) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

// Replaces the file in one step, so that a failure leaves what was there.
void writeWholeFile(const std::string& path, ByteSpan bytes);

// The system's words for the present errno.
std::string systemReason();

}  // namespace vkscope
