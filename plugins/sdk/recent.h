// Keeps the last few answers to a costly question, so that the next page of a list costs little.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace vkscope::plugins {

// Safe to use from several threads, two of which may both work out one answer.
template <class Key, class Value, size_t kKept>
class Recent {
 public:
  std::shared_ptr<const Value> get(const Key& key, const std::function<Value()>& make) {
    std::unique_lock lock(mutex_);
    for (const auto& [known, value] : kept_)
      if (known == key) return value;
    lock.unlock();
    auto value = std::make_shared<const Value>(make());
    lock.lock();
    if (kept_.size() == kKept) kept_.erase(kept_.begin());
    return kept_.emplace_back(key, std::move(value)).second;
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<Key, std::shared_ptr<const Value>>> kept_;
};

}  // namespace vkscope::plugins
