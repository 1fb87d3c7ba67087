// The triggers that a waiting process has yet to act on: those sent to it alone, and those for its launcher's whole
// run.
#pragma once

#include <optional>
#include <string>

#include "replay/base/file.h"
#include "replay/capture/trigger.h"

namespace vkscope::capture {

class TriggerInbox {
 public:
  // `ofRun` must outlive this. `output` is for TriggerPage.
  TriggerInbox(Triggers& ofRun, const std::string& output);
  TriggerInbox(const TriggerInbox&) = delete;
  TriggerInbox& operator=(const TriggerInbox&) = delete;
  ~TriggerInbox();

  std::optional<Trigger> next() const;
  // There must be a next.
  void take();

 private:
  bool hasOwn() const { return page_->triggers.asked > page_->triggers.taken; }

  File file_;
  TriggerPage* page_ = nullptr;
  Triggers& ofRun_;
  uint64_t takenOfRun_;
};

}  // namespace vkscope::capture
