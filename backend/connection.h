// Serves one client: JSON-RPC 2.0 on a pair of descriptors, with cancellation and progress as in LSP.
#pragma once

#include "backend/host.h"

namespace vkscope::backend {

// For a client that is also sent requests: a third-party plugin.
struct Peer {
  // In place of the host's.
  std::function<protocol::Outcome<protocol::Json>(const protocol::Request&, const plugins::Caller&)> dispatch;
  std::function<bool(const std::string& event)> hears;
  std::function<void(const protocol::Message&)> inspect;  // Sees each message first, on the thread that reads.
  std::mutex& writing;                                    // Held by whoever writes to the output.
};

// Returns when the input has ended and every request is answered. Requests are cancelled when `stopping` says so (it
// is asked from several threads), and when nobody is left to read the output. Broken framing ends the input too: the
// client is told, and the fault is returned.
std::optional<protocol::Fault> serveClient(Host& host, int input, int output, const std::function<bool()>& stopping,
                                           const Peer* peer = nullptr);

}  // namespace vkscope::backend
