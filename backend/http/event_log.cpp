#include "backend/http/event_log.h"

#include <algorithm>

namespace vkscope::http {
namespace {

constexpr size_t kKept = 1024;

}  // namespace

void EventLog::add(const std::string& event) {
  const std::scoped_lock lock(mutex_);
  latest_.push_back(event);
  if (latest_.size() > kKept) latest_.pop_front();
  ++end_;
  grown_.notify_all();
}

uint64_t EventLog::end() const {
  const std::scoped_lock lock(mutex_);
  return end_;
}

std::vector<std::string> EventLog::read(uint64_t& cursor, std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  grown_.wait_for(lock, patience, [&] { return cursor < end_; });
  const auto unread = static_cast<ptrdiff_t>(std::min<uint64_t>(end_ - cursor, latest_.size()));
  cursor = end_;
  return {latest_.end() - unread, latest_.end()};
}

}  // namespace vkscope::http
