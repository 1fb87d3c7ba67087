// The layer's one shared state: it counts frames and submits, and starts and ends the capture that was asked for.
#pragma once

#include "replay/capture/capture.h"
#include "replay/capture/settings.h"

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
  // Null when there is none.
  Capture* capture() const { return capture_.get(); }
  // The same, once the work that can complete has.
  Capture* settled(Lock& lock);

  void instanceCreated();
  void instanceDestroyed();
  void deviceCreated();
  void beforeSubmit(Lock& lock);
  void afterSubmit(Lock& lock, bool endsFrame);
  void endFrame(Lock& lock);
  // The first is told before the label is on the queue's list, the second after it has left.
  void beginQueueLabel(const Queue& queue, std::string_view name);
  void endQueueLabel(Lock& lock, const Queue& queue);
  void sawCommandLabel(std::string_view name) const;

  // Runs the layer's own work. An error in it abandons the capture, and never reaches the program.
  template <class Action>
  void guard(Action action) noexcept {
    try {
      action();
    } catch (const std::exception& error) {
      abandon(error.what());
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
  bool isWanted() const;
  void beginIfWanted();
  void endIfPast(Lock& lock);
  void end();
  void stop();
  void abandon(const char* reason) noexcept;
  static void atExit();

  Stage stage_ = Stage::Off;
  std::string output_;
  Scope scope_;
  Status unshared_{};
  Status* status_ = &unshared_;
  int process_ = 0;
  uint64_t instances_ = 0;
  uint64_t frames_ = 0;  // Ended so far.
  uint64_t submits_ = 0;
  std::optional<std::pair<Id, size_t>> wantedLabel_;  // While it is open: its queue and depth.
  bool putOff_ = false;
  // Once the scope is over: its work that is still blocked, which the capture stays for.
  std::optional<std::vector<std::weak_ptr<Work>>> lingering_;
  std::shared_ptr<Capture> capture_;
  std::atomic<bool> capturing_ = false;
};

Director& director();

}  // namespace vkscope::capture
