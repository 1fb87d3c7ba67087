#include "tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

#include "replay/base/error.h"

namespace vkscope::fuzz {

std::span<const Target> targets() {
  static constexpr std::array kTargets{Target{"trace", readTrace}, Target{"model", buildModel},
                                       Target{"spirv", readShader}, Target{"framing", readMessages},
                                       Target{"layout", readLayout}};
  return kTargets;
}

std::string refusalOf(const std::function<void()>& run) {
  try {
    run();
    return "";
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Internal) throw;
    return error.what();
  }
}

void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(text("it is not true that {}", promise));
}

File fileInMemory(ByteSpan bytes) {
  File file(memfd_create("input", MFD_CLOEXEC), "input");
  expect(file.isOpen(), "a file can be made in memory");
  file.write(bytes);
  lseek(file.descriptor(), 0, SEEK_SET);
  return file;
}

}  // namespace vkscope::fuzz
