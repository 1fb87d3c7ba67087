#include "replay/capture/director.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "replay/base/error.h"
#include "replay/base/process.h"
#include "replay/capture/call_stacks.h"

namespace vkscope::capture {
namespace {

// Each try holds the program up for seconds.
constexpr uint32_t kTriesOfTrigger = 3;

std::string commandLine() {
  const File file(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC), "");
  std::string line(4096, '\0');
  line.resize(std::max<ssize_t>(read(file.descriptor(), line.data(), line.size()), 1) - 1);
  std::ranges::replace(line, '\0', ' ');
  return line;
}

void raiseTo(std::atomic<uint64_t>& shared, uint64_t value) {
  if (shared < value) shared = value;
}

bool holds(const Span& span, uint64_t number) { return number >= span.first && number <= span.last; }

bool hasSwapchain() {
  return !registry().alive([](const Object& each) { return each.type == VK_OBJECT_TYPE_SWAPCHAIN_KHR; }).empty();
}

// For what a forked child has of its parent's, whose destructors would write to its file or call its driver.
template <class T>
void leak(T owner) {
  new T(std::move(owner));  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
}

}  // namespace

Director& director() {
  // Never destroyed, because the program may call Vulkan from its own static destructors.
  static auto* director = new Director;
  return *director;
}

void Director::instanceCreated() {
  if (forked_) instances_ = 0;
  if (instances_++ == 0) readSettings();
  ++status().instances;
}

// Settings that have not changed keep their place, so that an instance made only to probe is part of the same run.
void Director::readSettings() {
  [[maybe_unused]] static const int kRegistered =
      pthread_atfork([] { director().mutex.lock(); }, [] { director().mutex.unlock(); },
                     [] {
                       Director& self = director();
                       leak(std::move(self.capture_));
                       self.stop();
                       self.forked_ = true;
                       self.mutex.unlock();
                     });
  const std::string output = environmentVariable(kOutputVariable).value_or("");
  if (output == output_ && !forked_) return;
  if (forked_) leaveParent();
  stop();
  output_ = output;
  frames_ = submits_ = submitsBeforeFrame_ = 0;
  submitEndedFrame_ = false;
  wantedLabel_.reset();
  stage_ = output.empty() ? Stage::Off : Stage::Waiting;
  // The old one goes first, since closing a file drops every lock that the process has on it.
  outlet_ = std::make_unique<Outlet>("", "");
  outlet_ = std::make_unique<Outlet>(output, environmentVariable(kStatusVariable).value_or(""));

  setTakingStacks(environmentVariable(kStacksVariable).has_value());
  scope_ = {.label = environmentVariable(kLabelVariable),
            .wait = environmentVariable(kWaitVariable).value_or("0") != "0"};
  if (const auto frames = environmentVariable(kFramesVariable)) scope_.frames = parseSpan(*frames, kFramesVariable);
  if (const auto submits = environmentVariable(kSubmitsVariable))
    scope_.submits = parseSpan(*submits, kSubmitsVariable);
  if (scope_.frames.has_value() + scope_.submits.has_value() + scope_.label.has_value() + scope_.wait > 1)
    fail(ErrorCode::InvalidParams, "set only one of {}, {}, {} and {}", kFramesVariable, kSubmitsVariable,
         kLabelVariable, kWaitVariable);
  if (scope_.wait && stage_ == Stage::Waiting)
    inbox_.emplace(status().triggers, outlet_->hasLauncher() ? "" : outlet_->output());
}

// The parent's queues do not run here, so a capture must never wait for them. Its devices stay known, only so that a
// call on one still goes through.
void Director::leaveParent() {
  forked_ = false;
  std::vector<ObjectRef> inherited = registry().alive([](const Object& each) { return each.device != &each; });
  for (const ObjectRef& object : inherited) registry().erase(*object);
  leak(std::move(inherited));
}

// The program may well be over, and may leave without running exit handlers. If it goes on, so does the capture.
void Director::instanceDestroyed() {
  if (instances_ > 0) --instances_;  // A forked child may destroy one of its parent's.
  if (instances_ == 0 && capture_) capture_->finish();
}

void Director::deviceCreated() {
  if (forked_) readSettings();
  ++status().devices;
  if (!scope_.submits) beginIfWanted();
}

bool Director::isWanted() const {
  if (scope_.frames) return holds(*scope_.frames, frames_ + 1);
  if (scope_.submits) return holds(*scope_.submits, submits_ + 1);
  if (scope_.wait) return wantedByProgram_;
  return !scope_.label || wantedLabel_;
}

void Director::beginIfWanted() {
  if (stage_ != Stage::Waiting || scope_.wait) return;
  if (!isWanted()) {
    if (timesPutOff_) fail(ErrorCode::Device, "all through {}, a queue waited for a semaphore", scope_.describe());
  } else if (waitUntilIdle()) {
    begin();
  } else {
    ++timesPutOff_;
  }
}

void Director::beginIfTriggered(bool beforeSubmit) {
  const std::optional<Trigger> trigger = stage_ == Stage::Waiting && inbox_ ? inbox_->next() : std::nullopt;
  if (!trigger) return;
  const bool ofFrames =
      trigger->unit == Trigger::Unit::Either ? frames_ > 0 || hasSwapchain() : trigger->unit == Trigger::Unit::Frames;
  // A frame that has had no work yet is still whole. In a program that draws on demand, it is the one that is meant.
  if (ofFrames ? submits_ > submitsBeforeFrame_ : !beforeSubmit) return;
  const bool idle = waitUntilIdle();
  if (!idle && ++timesPutOff_ < kTriesOfTrigger) return;
  inbox_->take();
  if (!idle) {
    timesPutOff_ = 0;
    return outlet_->complain("each time that it was to begin, a queue waited for a semaphore");
  }
  const uint64_t past = ofFrames ? frames_ : submits_;
  (ofFrames ? scope_.frames : scope_.submits) = Span{past + 1, past + trigger->count};
  begin();
}

bool Director::beginForProgram() {
  if (!scope_.wait) status().programAskedInVain = true;
  if (!scope_.wait || stage_ != Stage::Waiting || !waitUntilIdle()) return false;
  timesPutOff_ = 0;
  begin();
  wantedByProgram_ = true;
  return true;
}

bool Director::endForProgram(Lock& lock) {
  if (!std::exchange(wantedByProgram_, false)) return false;
  endIfPast(lock);
  return stage_ != Stage::Over;
}

void Director::begin() {
  const std::string program = commandLine();
  const std::string scope = scope_.describe();
  const api::TraceBegin begin{program.c_str(), scope.c_str(), uint32_t(frames_ + 1), uint32_t(submits_ + 1)};
  capture_ = std::make_shared<Capture>(outlet_->createTrace(), begin, sets, clock);
  if (timesPutOff_) capture_->stream().note("The capture began late, because a queue was waiting for a semaphore.");
  stage_ = Stage::Capturing;
  capturing_ = true;
  ++status().capturesBegun;
}

Capture* Director::settled(Lock& lock) {
  if (const std::shared_ptr<Capture> kept = capture_) kept->settle(lock);
  if (capture_ && lingering_ && std::ranges::all_of(*lingering_, &std::weak_ptr<Work>::expired)) end();
  return capture();
}

void Director::beforeSubmit(Lock& lock) {
  if (!scope_.frames) beginIfWanted();
  beginIfTriggered(true);
  if (settled(lock)) {
    // Registered this late, the handler runs before those that the driver registered while it started.
    [[maybe_unused]] static const int kRegistered = std::atexit(atExit);
  }
  raiseTo(status().submits, ++submits_);
}

void Director::afterSubmit(Lock& lock, bool endsFrame) {
  settled(lock);
  submitEndedFrame_ = endsFrame;
  if (endsFrame) endFrame(lock);
  if (scope_.submits) endIfPast(lock);
}

// A program that marks the end of each frame and then presents it has no empty frames in between.
void Director::afterPresent(Lock& lock, bool endsFrame) {
  settled(lock);
  if (!std::exchange(submitEndedFrame_, false) && endsFrame) endFrame(lock);
}

void Director::endFrame(Lock& lock) {
  raiseTo(status().frames, ++frames_);
  if (capture_) capture_->endFrame(frames_);
  submitsBeforeFrame_ = submits_;
  if (scope_.frames) endIfPast(lock);
  if (scope_.frames) beginIfWanted();
  beginIfTriggered(false);
}

void Director::beginQueueLabel(const Queue& queue, std::string_view name) {
  if (stage_ != Stage::Waiting || !scope_.label || wantedLabel_) return;
  if (name == *scope_.label) {
    wantedLabel_ = {queue.id, queue.queueLabels.size()};
    return beginIfWanted();
  }
  const std::string seen = text("\n{}", api::fixedText(status().queueLabels));
  const std::string line = text("{}\n", name);
  if (seen.find("\n" + line) == std::string::npos && seen.size() + line.size() <= sizeof status().queueLabels)
    line.copy(&status().queueLabels[seen.size() - 1], line.size());
}

void Director::endQueueLabel(Lock& lock, const Queue& queue) {
  if (wantedLabel_ != std::pair(queue.id, queue.queueLabels.size())) return;
  wantedLabel_.reset();
  endIfPast(lock);
}

void Director::sawCommandLabel(std::string_view name) const {
  if (scope_.label == name) status().sawLabelInCommandBuffer = true;
}

void Director::endIfPast(Lock& lock) {
  const auto isPast = [&] { return stage_ == Stage::Capturing && !lingering_ && !isWanted(); };
  // While the lock is let go, another thread may end this capture and begin the next.
  if (!isPast() || !settled(lock) || !isPast()) return;
  if (capture_->blocked().empty()) return end();
  lingering_.emplace(capture_->blocked().begin(), capture_->blocked().end());
}

void Director::end() {
  capture_->finish();
  outlet_->keepTrace();
  ++status().capturesEnded;
  if (!scope_.wait) return stop();
  close();
  scope_ = {.wait = true};
  stage_ = Stage::Waiting;
}

void Director::close() {
  lingering_.reset();
  wantedByProgram_ = false;
  timesPutOff_ = 0;
  capturing_ = false;
  if (const std::shared_ptr<Capture> last = std::move(capture_)) last->close();
}

void Director::stop() {
  stage_ = Stage::Over;
  setTakingStacks(false);
  inbox_.reset();
  close();
}

// No capture follows, since the error may have left the layer's picture of the program's objects wrong.
void Director::abandon(const std::exception& error) noexcept {
  if (stage_ != Stage::Waiting && stage_ != Stage::Capturing) return;
  const auto* known = dynamic_cast<const Error*>(&error);
  try {
    if (!capture_ || (known && known->code() == ErrorCode::Io)) {
      // The disk may be full of this very trace, and the program has its own files to write.
      outlet_->removeTrace();
    } else {
      capture_->stream().note(text("The capture was cut short: {}.", error.what()));
      capture_->stream().writer().flush();
    }
  } catch (const std::exception&) {
    // The trace opens without the note, so ignore it.
  }
  outlet_->complain(error.what());
  stop();
}

void Director::atExit() {
  Director& self = director();
  // Another thread may be stuck inside the layer. The trace is then left cut short, rather than the exit held up.
  Lock lock(self.mutex, std::defer_lock);
  for (int tries = 0; tries < 500 && !lock.try_lock(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  if (lock)
    self.guard([&] {
      if (self.settled(lock)) self.end();
      self.stop();
    });
}

}  // namespace vkscope::capture
