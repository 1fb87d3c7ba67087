// Serves the methods, the events and the web views over HTTP on loopback. docs/views.md describes the paths.
#pragma once

#include "backend/host.h"

namespace vkscope::http {

inline constexpr const char* kNoViews =
    "this build has no web views; put micromamba, mamba or conda on PATH and build again with ./dev";

struct ServerOptions {
  uint16_t port = 0;                 // Zero takes a free one.
  std::optional<std::string> views;  // Their folder.
  // Called once, on the caller's thread, when the address can be opened. The address holds the token.
  std::function<void(const std::string& address)> listening;
  // Asked from several threads.
  std::function<bool()> stopping;
};

// Returns when `stopping` has said so and every request has been cancelled or answered.
void serve(backend::Host& host, const ServerOptions& options);

}  // namespace vkscope::http
