// Carries events from the handler that announces one to every client that is connected.
#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string>

namespace vkscope::plugins {

// Safe to use from several threads. It must outlive its subscriptions.
class Events {
 public:
  // Given the text of a JSON-RPC notification, on the announcing thread, one event at a time. It must only queue the
  // text: waiting for a client would hold up the others, and calling a method could deadlock.
  using Listener = std::function<void(const std::string& notification)>;

  // Once it is destroyed, its listener is not running and is never called again.
  class Subscription {
   public:
    Subscription(Events& events, Listener listener);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

   private:
    Events& events_;
    std::list<Listener>::iterator place_;
  };

  void announce(const std::string& notification);

 private:
  std::mutex mutex_;
  std::list<Listener> listeners_;
};

}  // namespace vkscope::plugins
