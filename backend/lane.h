// Runs one client's requests in the order they came, letting a long one step aside for those behind it.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace vkscope::backend {

// A job starts when the one before it has ended or stepped aside. So a query sees the trace that was opened just
// before it, and still does not wait for a replay.
class Lane {
 public:
  using StepAside = std::function<void()>;
  // Must not throw.
  using Job = std::function<void(const StepAside&)>;

  Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  // Waits for every job.
  ~Lane();

  // Never waits for a job.
  void post(Job job);
  // Waits until no job is left.
  void drain();

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> waiting_;
  std::vector<std::thread> threads_;
  size_t running_ = 0;
  bool taken_ = false;  // A job is running that has not stepped aside.
  bool closing_ = false;
};

}  // namespace vkscope::backend
