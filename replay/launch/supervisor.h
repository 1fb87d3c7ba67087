// One run under capture, a step at a time, for a caller that has other things to do meanwhile.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "replay/launch/destination.h"
#include "replay/launch/signals.h"
#include "replay/launch/verdict.h"

namespace vkscope::launch {

// There may be only one at a time: see SignalRelay.
class Supervisor {
 public:
  // A server keeps its signals, and ends the program through the request's `stopping`.
  enum class Signals : uint8_t { Relayed, Kept };

  // Starts the program, which is killed if it is still running when this is destroyed.
  explicit Supervisor(Request request, Signals signals = Signals::Relayed);

  // Does what is due, and never waits. False once the program, and all that it started under the layer, has ended.
  bool step();
  void trigger(capture::Trigger trigger) const;
  // Once `step` has given false. Fails as `captureProgram` does.
  Result finish();

 private:
  using Clock = std::chrono::steady_clock;

  struct Staged {
    std::string path;
    bool judged = false;  // While the program ran, and it has to wait for the end.
  };

  bool othersRemain();
  void announceProgress(const Progress& before);
  void findStaged();
  void publishEnded();
  void publish(const std::string& trace, Verdict verdict);

  Request request_;
  // Before the destination, so that no signal can end us while the temporary folder exists.
  std::unique_ptr<SignalRelay> signals_;
  Destination destination_;
  StatusPage page_;
  Process program_;
  Run run_;
  Result result_;
  std::vector<Staged> staged_;  // In the order in which they began.
  std::optional<Clock::time_point> stoppedAt_;
  std::optional<Clock::time_point> exitedAt_;
  std::optional<Clock::time_point> hintAt_;
  bool interrupted_ = false;
  bool endOthers_ = false;
  int awaited_ = 0;  // The last process that outlived the program, and the last that was asked to end.
  int askedToEnd_ = 0;
  bool errorExplained_ = false;
};

}  // namespace vkscope::launch
