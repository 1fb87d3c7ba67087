#include "replay/capture/trigger_inbox.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "replay/base/error.h"

namespace vkscope::capture {

// A process that starts late acts only on those of the run's triggers that no other has.
TriggerInbox::TriggerInbox(Triggers& ofRun, const std::string& output)
    : file_(memfd_create(kTriggerPageName, MFD_CLOEXEC), "the page for triggers"),
      ofRun_(ofRun),
      takenOfRun_(ofRun.taken) {
  if (!file_.isOpen()) fail(ErrorCode::Io, "cannot make {}: {}", file_.name(), systemReason());
  TriggerPage first{};
  output.copy(first.output, sizeof first.output - 1);
  file_.write(bytesOf(&first));
  if (const struct flock whole{.l_type = F_RDLCK}; fcntl(file_.descriptor(), F_SETLK, &whole) != 0)
    fail(ErrorCode::Io, "cannot lock {}: {}", file_.name(), systemReason());
  void* page = mmap(nullptr, sizeof first, PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor(), 0);
  if (page == MAP_FAILED) fail(ErrorCode::Io, "cannot map {}: {}", file_.name(), systemReason());
  page_ = static_cast<TriggerPage*>(page);
}

TriggerInbox::~TriggerInbox() { munmap(page_, sizeof *page_); }

std::optional<Trigger> TriggerInbox::next() const {
  if (hasOwn()) return page_->triggers.latest.load();
  if (ofRun_.asked > takenOfRun_) return ofRun_.latest.load();
  return std::nullopt;
}

void TriggerInbox::take() {
  if (hasOwn()) {
    ++page_->triggers.taken;
  } else if (++takenOfRun_ > ofRun_.taken) {
    ofRun_.taken = takenOfRun_;
  }
}

}  // namespace vkscope::capture
