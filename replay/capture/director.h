// The layer's one shared state: it counts frames and submits, and starts and ends the captures that were asked for.
#pragma once

#include "replay/capture/capture.h"
#include "replay/capture/outlet.h"
#include "replay/capture/trigger_inbox.h"

namespace vkscope::capture {

// Everything here but `isCapturing` and `locked` needs `mutex`. Functions that take the lock may let go of it for a
// while, so a Capture pointer from before such a call is stale.
class Director {
 public:
  std::mutex mutex;
  state::DescriptorSets sets;
  uint64_t clock = 1;  // Advances at each unmapping.
  Id lastId = 0;

  bool isCapturing() const { return capturing_.load(std::memory_order_acquire); }
  // Now or later in this run.
  bool mayCapture() const { return stage_ == Stage::Waiting || stage_ == Stage::Capturing; }
  // The one that is under way, from 1.
  uint32_t frame() const { return static_cast<uint32_t>(frames_ + 1); }
  // Null when there is none.
  Capture* capture() const { return capture_.get(); }
  // The same, once the work that can complete has.
  Capture* settled(Lock& lock);

  void instanceCreated();
  void instanceDestroyed();
  void deviceCreated();
  void beforeSubmit(Lock& lock);
  void afterSubmit(Lock& lock, bool endsFrame);
  void afterPresent(Lock& lock, bool endsFrame);
  // The first is told before the label is on the queue's list, the second after it has left.
  void beginQueueLabel(const Queue& queue, std::string_view name);
  void endQueueLabel(Lock& lock, const Queue& queue);
  void sawCommandLabel(std::string_view name) const;
  // As vkscope.h describes them.
  bool beginForProgram();
  bool endForProgram(Lock& lock);

  // Runs the layer's own work. An error in it abandons the capture, and never reaches the program.
  template <class Action>
  void guard(Action action) noexcept {
    try {
      action();
    } catch (const std::exception& error) {
      abandon(error);
    }
  }
  template <class Action>
  void locked(Action action) noexcept {
    Lock lock(mutex);
    guard([&] { action(lock); });
  }

 private:
  enum class Stage : uint8_t { Off, Waiting, Capturing, Over };

  void readSettings();
  void leaveParent();
  Status& status() const { return outlet_->status(); }
  bool isWanted() const;
  void beginIfWanted();
  void beginIfTriggered(bool beforeSubmit);
  void begin();
  void endFrame(Lock& lock);
  void endIfPast(Lock& lock);
  void end();
  void close();
  void stop();
  void abandon(const std::exception& error) noexcept;
  static void atExit();

  Stage stage_ = Stage::Off;
  std::string output_;
  Scope scope_;  // With `wait`, a trigger gives it a span for as long as its capture lasts.
  std::unique_ptr<Outlet> outlet_ = std::make_unique<Outlet>("", "");
  std::optional<TriggerInbox> inbox_;
  bool forked_ = false;  // This is a child, and what the layer knows is still its parent's.
  uint64_t instances_ = 0;
  uint64_t frames_ = 0;  // Ended so far.
  uint64_t submits_ = 0;
  uint64_t submitsBeforeFrame_ = 0;
  bool submitEndedFrame_ = false;  // The last one did, and nothing has been presented since.
  bool wantedByProgram_ = false;
  std::optional<std::pair<Id, size_t>> wantedLabel_;  // While it is open: its queue and depth.
  uint32_t timesPutOff_ = 0;
  // Once the scope is over: its work that is still blocked, which the capture stays for.
  std::optional<std::vector<std::weak_ptr<Work>>> lingering_;
  std::shared_ptr<Capture> capture_;
  std::atomic<bool> capturing_ = false;
};

Director& director();

}  // namespace vkscope::capture
