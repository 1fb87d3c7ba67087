// A new private folder, which is removed with all that is in it.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/base/process.h"

namespace vkscope {

class ScratchFolder {
 public:
  // "a test trace", for the error.
  explicit ScratchFolder(const char* contents) {
    const std::string parent = environmentVariable("TMPDIR").value_or("/tmp");
    path_ = std::filesystem::absolute(parent + "/vkscope-XXXXXX").lexically_normal();
    if (!mkdtemp(path_.data()))
      fail(ErrorCode::Io, "cannot write {} in {}: {}; set TMPDIR to another folder", contents, parent, systemReason());
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace vkscope
