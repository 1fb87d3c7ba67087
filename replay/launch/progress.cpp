#include "replay/launch/progress.h"

#include <sys/mman.h>

#include <cstring>

#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::launch {

StatusPage::StatusPage(const std::string& path) {
  // Real zeros, since the program would crash on filling a hole when the disk is full.
  File::createNew(path).write(Bytes(sizeof(capture::Status)));
  mapping_ = mmap(nullptr, sizeof(capture::Status), PROT_READ, MAP_SHARED, File::openToRead(path).descriptor(), 0);
  if (mapping_ == MAP_FAILED)
    fail(ErrorCode::Io, "cannot share {} with the program: {}; capture to another file system", path, systemReason());
}

StatusPage::~StatusPage() { munmap(mapping_, sizeof(capture::Status)); }

Progress StatusPage::read() const {
  const auto& status = *static_cast<const capture::Status*>(mapping_);
  Progress progress{.instances = status.instances,
                    .devices = status.devices,
                    .frames = status.frames,
                    .submits = status.submits,
                    .capturesBegun = status.capturesBegun,
                    .capturesEnded = status.capturesEnded,
                    .sawLabelInCommandBuffer = status.sawLabelInCommandBuffer,
                    .error = std::string(status.error, strnlen(status.error, sizeof status.error))};
  const std::string labels(status.queueLabels, strnlen(status.queueLabels, sizeof status.queueLabels));
  for (size_t begin = 0, end = 0; (end = labels.find('\n', begin)) != std::string::npos; begin = end + 1)
    progress.queueLabels.push_back(labels.substr(begin, end - begin));
  return progress;
}

}  // namespace vkscope::launch
