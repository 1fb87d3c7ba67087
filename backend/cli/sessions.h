// Named sessions: backends that hold one trace open and outlive their clients, so that a later call reopens nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/parts/replay.h"
#include "replay/base/file.h"

namespace vkscope::cli {

struct SessionRequest {
  std::string name;
  // As typed. Without it, the session must be running. With it, one that is running must have this trace.
  std::optional<std::string> trace;
  std::optional<std::string> device;
  // As typed: 90s, 10m, 2h or never. The session ends when it has had no client for so long; without it, 30m.
  std::optional<std::string> idleTimeout;
  // More options for the `vkscope serve` that a new session is.
  std::vector<std::string> backendArguments;
};

struct JoinedSession {
  File socket;                  // For a protocol::Client. No request is outstanding on it.
  protocol::OpenedTrace trace;  // Opened for this connection. Give its id in every call, and do not close it.
  bool started = false;
  std::vector<std::string> notes;  // For standard error, such as that the file had changed and was opened again.
};

// Starts the session if need be. Its working folder is that of whoever started it, so a client must make every path
// absolute. What a plugin keeps for the trace, such as a position, is still there for the next client.
JoinedSession joinSession(const SessionRequest& request);

// These print, and return the exit status. Ending returns once the session and its workers have gone.
int listSessions(bool json);
int endSession(const std::string& name, bool json);

std::vector<std::string> sessionNames();

}  // namespace vkscope::cli
