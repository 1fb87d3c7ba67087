// A whole file's bytes. A test that includes this links replay_base.
#pragma once

#include <string>

#include "replay/base/bytes.h"
#include "replay/base/file.h"

namespace vkscope::test {

inline Bytes readFile(const std::string& path) {
  const File file = File::openToRead(path);
  Bytes bytes(file.size());
  file.readAt(0, bytes.data(), bytes.size());
  return bytes;
}

}  // namespace vkscope::test
