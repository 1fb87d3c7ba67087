#include "replay/launch/progress.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>

#include "replay/base/error.h"
#include "replay/launch/processes.h"

namespace vkscope::launch {

StatusPage::StatusPage(const std::string& path) {
  // Real zeros, since the program would crash on filling a hole when the disk is full.
  File::createNew(path).write(Bytes(sizeof(capture::Status)));
  file_ = File(open(path.c_str(), O_RDWR | O_CLOEXEC), path);
  mapping_ = mmap(nullptr, sizeof(capture::Status), PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor(), 0);
  if (mapping_ == MAP_FAILED)
    fail(ErrorCode::Io, "cannot share {} with the program: {}; capture to another file system", path, systemReason());
}

StatusPage::~StatusPage() { munmap(mapping_, sizeof(capture::Status)); }

void StatusPage::send(capture::Trigger trigger) const {
  static_cast<capture::Status*>(mapping_)->triggers.ask(trigger);
}

std::optional<int> StatusPage::user() const {
  const std::optional<int> holder = lockHolderOf(file_);
  return holder > 0 ? holder : std::nullopt;
}

Progress StatusPage::read() const {
  const auto& status = *static_cast<const capture::Status*>(mapping_);
  Progress progress{.instances = status.instances,
                    .devices = status.devices,
                    .frames = status.frames,
                    .submits = status.submits,
                    .capturesBegun = status.capturesBegun,
                    .capturesEnded = status.capturesEnded,
                    .sawLabelInCommandBuffer = status.sawLabelInCommandBuffer,
                    .programAskedInVain = status.programAskedInVain,
                    .triggersLeft = status.triggers.asked - status.triggers.taken,
                    .error = std::string(status.error, strnlen(status.error, sizeof status.error))};
  const std::string labels(status.queueLabels, strnlen(status.queueLabels, sizeof status.queueLabels));
  for (size_t begin = 0, end = 0; (end = labels.find('\n', begin)) != std::string::npos; begin = end + 1)
    progress.queueLabels.push_back(labels.substr(begin, end - begin));
  return progress;
}

}  // namespace vkscope::launch
