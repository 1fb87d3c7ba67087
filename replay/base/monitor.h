// How long work tells its caller how far it is, and learns that it should stop.
#pragma once

#include <functional>
#include <string>

namespace vkscope {

// Both are called on the thread that does the work. Cancelled work fails with ErrorCode::Cancelled.
struct Monitor {
  std::function<void(const std::string& message, double fraction)> progress = [](const std::string&, double) {};
  std::function<bool()> cancelled = [] { return false; };
};

}  // namespace vkscope
