// The process behind a named session: `vkscope serve --name NAME --detach FILE`.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "backend/host.h"

namespace vkscope::cli {

// What a session says of itself, in its socket's notice.
struct SessionState {
  std::string path;   // Absolute.
  std::string trace;  // The id that the file has now.
  uint64_t clients = 0;
  std::chrono::steady_clock::time_point lastLeft = std::chrono::steady_clock::now();  // All processes share this clock.
  std::chrono::seconds idleTimeout{};                                                 // Zero is never.

  std::chrono::seconds idleTime() const;
  std::string toNotice() const;
  static SessionState fromNotice(const std::string& notice);
};

// From 90s, 10m, 2h or never; without a word, the default.
std::chrono::seconds idleTimeoutOf(const std::optional<std::string>& typed);

// Leaves a process behind that holds nothing of this one's, and returns once that has opened the trace and listens. It
// forks, so there must be no other thread yet.
void detachSession(const std::string& name, const std::string& trace, std::chrono::seconds idleTimeout,
                   const std::function<std::unique_ptr<backend::Host>()>& makeHost);

}  // namespace vkscope::cli
