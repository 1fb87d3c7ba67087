#include "plugins/sdk/events.h"

namespace vkscope::plugins {

Events::Subscription::Subscription(Events& events, Listener listener) : events_(events) {
  const std::scoped_lock lock(events_.mutex_);
  place_ = events_.listeners_.insert(events_.listeners_.end(), std::move(listener));
}

Events::Subscription::~Subscription() {
  const std::scoped_lock lock(events_.mutex_);
  events_.listeners_.erase(place_);
}

void Events::announce(const std::string& notification) {
  const std::scoped_lock lock(mutex_);
  for (const Listener& listener : listeners_) listener(notification);
}

}  // namespace vkscope::plugins
