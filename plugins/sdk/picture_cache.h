// Remembers replayed images within the thumbnail budget, so that all the pictures and pixels of one cost one replay.
#pragma once

#include <any>
#include <functional>
#include <list>

#include "plugins/sdk/session.h"

namespace vkscope::plugins {

// One for each session. Each kind of image has a type of key of its own, and a type of value with a `bytes()`. Safe to
// use from several threads; what is remembered never waits for a replay.
class PictureCache {
 public:
  struct Use {
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t peakBytes = 0;  // Since the last `trim`.
  };

  template <class Value, class Key, class Make>
  std::shared_ptr<const Value> get(const Session& session, const Key& key, const Monitor& monitor, Make make) {
    const auto makeEntry = [&] {
      const auto value = std::make_shared<const Value>(make());
      return Entry{.key = key, .value = value, .bytes = value->bytes()};
    };
    const Matcher same = matcherOf<Key>([&](const Key& each) { return each == key; });
    return std::static_pointer_cast<const Value>(recallOrMake(session, same, monitor, makeEntry));
  }

  // Any that is remembered for the session's device and whose key passes the test, or null.
  template <class Value, class Key, class Test>
  std::shared_ptr<const Value> find(const Session& session, Test test) {
    return std::static_pointer_cast<const Value>(recall(session, matcherOf<Key>(test)));
  }

  // After a change of the budget.
  void trim(const Session& session);
  Use use();

 private:
  using Matcher = std::function<bool(const std::any& key)>;
  struct Entry {
    std::string device;
    std::any key;
    std::shared_ptr<const void> value;
    uint64_t bytes = 0;
  };

  template <class Key, class Test>
  static Matcher matcherOf(Test test) {
    return [test](const std::any& key) {
      const auto* typed = std::any_cast<Key>(&key);
      return typed && test(*typed);
    };
  }

  std::shared_ptr<const void> recall(const Session& session, const Matcher& matches);
  std::shared_ptr<const void> recallOrMake(const Session& session, const Matcher& matches, const Monitor& monitor,
                                           const std::function<Entry()>& make);
  void remember(const Session& session, Entry entry);
  void shrinkTo(uint64_t bytes);

  std::timed_mutex turn_;  // Held during a replay, so that requests that come together share one.
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used comes first.
  uint64_t bytes_ = 0;
  uint64_t peak_ = 0;
};

}  // namespace vkscope::plugins
