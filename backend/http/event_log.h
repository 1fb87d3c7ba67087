// The latest events, which each event stream reads at its own pace, so that a slow reader holds nobody up.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

namespace vkscope::http {

// Safe from several threads.
class EventLog {
 public:
  void add(const std::string& event);
  // The cursor of a reader that wants only what happens from now on.
  uint64_t end() const;
  // Waits up to `patience` for events at `cursor`, and moves it past them. A reader that is far behind loses the
  // oldest.
  std::vector<std::string> read(uint64_t& cursor, std::chrono::milliseconds patience) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable grown_;
  std::deque<std::string> latest_;
  uint64_t end_ = 0;
};

}  // namespace vkscope::http
