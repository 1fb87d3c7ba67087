#include "replay/capture/director.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "replay/base/error.h"
#include "replay/base/process.h"
#include "replay/capture/call_stacks.h"

namespace vkscope::capture {
namespace {

Status* mapStatus(const std::string& path) {
  const File file(open(path.c_str(), O_RDWR | O_CLOEXEC), path);
  if (!file.isOpen() || file.size() < sizeof(Status)) return nullptr;
  void* page = mmap(nullptr, sizeof(Status), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  return page == MAP_FAILED ? nullptr : static_cast<Status*>(page);
}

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

}  // namespace

Director& director() {
  // Never destroyed, because the program may call Vulkan from its own static destructors.
  static auto* director = new Director;
  return *director;
}

void Director::instanceCreated() {
  if (instances_++ == 0) readSettings();
  ++status_->instances;
}

// Settings that have not changed keep their place, so that an instance made only to probe is part of the same run.
void Director::readSettings() {
  const std::string output = environmentVariable(kOutputVariable).value_or("");
  if (output == output_ && process_ == getpid()) return;
  if (!process_) {
    // A forked child shares the file, and must never write to it. Its copy of the capture is left as it is.
    pthread_atfork([] { director().mutex.lock(); }, [] { director().mutex.unlock(); },
                   [] {
                     Director& self = director();
                     new std::shared_ptr(std::move(self.capture_));  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
                     self.stop();
                     self.mutex.unlock();
                   });
  }
  stop();
  output_ = output;
  process_ = getpid();
  frames_ = submits_ = 0;
  putOff_ = false;
  wantedLabel_.reset();
  if (status_ != &unshared_) munmap(status_, sizeof(Status));
  Status* shared = mapStatus(environmentVariable(kStatusVariable).value_or(""));
  status_ = shared ? shared : &unshared_;

  stage_ = output.empty() ? Stage::Off : Stage::Waiting;
  setTakingStacks(environmentVariable(kStacksVariable).has_value());
  scope_ = {.label = environmentVariable(kLabelVariable)};
  if (const auto frames = environmentVariable(kFramesVariable)) scope_.frames = parseSpan(*frames, kFramesVariable);
  if (const auto submits = environmentVariable(kSubmitsVariable))
    scope_.submits = parseSpan(*submits, kSubmitsVariable);
}

// The program may well be over, and may leave without running exit handlers. If it goes on, so does the capture.
void Director::instanceDestroyed() {
  if (--instances_ == 0 && capture_) capture_->finish();
}

void Director::deviceCreated() {
  ++status_->devices;
  if (!scope_.submits) beginIfWanted();
}

bool Director::isWanted() const {
  if (scope_.frames) return holds(*scope_.frames, frames_ + 1);
  if (scope_.submits) return holds(*scope_.submits, submits_ + 1);
  return !scope_.label || wantedLabel_;
}

void Director::beginIfWanted() {
  if (stage_ != Stage::Waiting) return;
  if (!isWanted()) {
    if (putOff_) fail(ErrorCode::Device, "all through {}, a queue waited for a semaphore", scope_.describe());
    return;
  }
  if (!waitUntilIdle()) {
    putOff_ = true;
    return;
  }
  File file = File::createNew(output_);
  if (!file.isOpen()) file = File::createNew(text("{}.{}", output_, process_));
  if (!file.isOpen()) fail(ErrorCode::Io, "cannot write {}: it exists already", file.name());
  const std::string program = commandLine();
  const std::string scope = scope_.describe();
  const api::TraceBegin begin{program.c_str(), scope.c_str(), uint32_t(frames_ + 1), uint32_t(submits_ + 1)};
  capture_ = std::make_shared<Capture>(std::move(file), begin, sets, clock);
  if (putOff_) capture_->stream().note("The capture began late, because a queue was waiting for a semaphore.");
  stage_ = Stage::Capturing;
  capturing_ = true;
  ++status_->capturesBegun;
}

Capture* Director::settled(Lock& lock) {
  if (const std::shared_ptr<Capture> kept = capture_) kept->settle(lock);
  if (capture_ && lingering_ && std::ranges::all_of(*lingering_, &std::weak_ptr<Work>::expired)) end();
  return capture();
}

void Director::beforeSubmit(Lock& lock) {
  if (!scope_.frames) beginIfWanted();
  if (settled(lock)) {
    // Registered this late, the handler runs before those that the driver registered while it started.
    [[maybe_unused]] static const int kRegistered = std::atexit(atExit);
  }
  raiseTo(status_->submits, ++submits_);
}

void Director::afterSubmit(Lock& lock, bool endsFrame) {
  settled(lock);
  if (endsFrame) endFrame(lock);
  if (scope_.submits) endIfPast(lock);
}

void Director::endFrame(Lock& lock) {
  raiseTo(status_->frames, ++frames_);
  if (capture_) capture_->endFrame(frames_);
  if (!scope_.frames) return;
  endIfPast(lock);
  beginIfWanted();
}

void Director::beginQueueLabel(const Queue& queue, std::string_view name) {
  if (stage_ != Stage::Waiting || !scope_.label || wantedLabel_) return;
  if (name == *scope_.label) {
    wantedLabel_ = {queue.id, queue.queueLabels.size()};
    return beginIfWanted();
  }
  const std::string seen = text("\n{}", api::fixedText(status_->queueLabels));
  const std::string line = text("{}\n", name);
  if (seen.find("\n" + line) == std::string::npos && seen.size() + line.size() <= sizeof status_->queueLabels)
    line.copy(&status_->queueLabels[seen.size() - 1], line.size());
}

void Director::endQueueLabel(Lock& lock, const Queue& queue) {
  if (wantedLabel_ != std::pair(queue.id, queue.queueLabels.size())) return;
  wantedLabel_.reset();
  endIfPast(lock);
}

void Director::sawCommandLabel(std::string_view name) const {
  if (scope_.label == name) status_->sawLabelInCommandBuffer = true;
}

void Director::endIfPast(Lock& lock) {
  if (stage_ != Stage::Capturing || lingering_ || isWanted() || !settled(lock)) return;
  if (capture_->blocked().empty()) return end();
  lingering_.emplace(capture_->blocked().begin(), capture_->blocked().end());
}

void Director::end() {
  capture_->finish();
  ++status_->capturesEnded;
  stop();
}

void Director::stop() {
  stage_ = Stage::Over;
  setTakingStacks(false);
  lingering_.reset();
  capturing_ = false;
  if (const std::shared_ptr<Capture> last = std::move(capture_)) last->close();
}

void Director::abandon(const char* reason) noexcept {
  if (stage_ != Stage::Waiting && stage_ != Stage::Capturing) return;
  if (status_ == &unshared_) std::fprintf(stderr, "vkscope: the capture was abandoned: %s\n", reason);
  std::snprintf(status_->error, sizeof status_->error, "%s", reason);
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
    });
}

}  // namespace vkscope::capture
