#include "backend/lane.h"

#include <utility>

namespace vkscope::backend {
namespace {

// With this many jobs standing aside, the next waits for one of them.
constexpr size_t kMaxThreads = 64;

}  // namespace

Lane::Lane() { threads_.emplace_back(&Lane::work, this); }

Lane::~Lane() {
  drain();
  std::unique_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  lock.unlock();
  for (std::thread& thread : threads_) thread.join();
}

void Lane::post(Job job) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(job));
  changed_.notify_all();
}

void Lane::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_.empty() && running_ == 0; });
}

void Lane::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || (!taken_ && !waiting_.empty()); });
    if (closing_) return;
    const Job job = std::move(waiting_.front());
    waiting_.pop_front();
    ++running_;
    taken_ = true;
    bool inLane = true;
    lock.unlock();
    job([&] {
      const std::scoped_lock stepping(mutex_);
      if (std::exchange(inLane, false)) taken_ = false;
      if (running_ == threads_.size() && running_ < kMaxThreads) threads_.emplace_back(&Lane::work, this);
      changed_.notify_all();
    });
    lock.lock();
    --running_;
    if (inLane) taken_ = false;
    changed_.notify_all();
  }
}

}  // namespace vkscope::backend
