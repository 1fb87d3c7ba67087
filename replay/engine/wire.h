// How the backend and its worker talk: requests and replies over a socket, and a shared page for the rest.
#pragma once

#include <atomic>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/engine/plan.h"

namespace vkscope::engine {

// The worker's descriptors. It reads the very file that the backend opened, whatever has happened to its path.
inline constexpr int kSocketDescriptor = 3;
inline constexpr int kActivityDescriptor = 4;
inline constexpr int kTraceDescriptor = 5;

// It outlives a crash, so the backend can tell what the worker was doing.
struct Activity {
  std::atomic<uint64_t> heartbeat;     // Advances whenever the worker gets somewhere.
  std::atomic<model::NodeIndex> node;  // The last command begun; kRoot before any.
  std::atomic<api::Id> creating;       // The object that is being created, if any.
  std::atomic<double> fraction;
  std::atomic<uint32_t> replay;  // Which of a verification's replays this is, from 1.
  std::atomic<bool> cancel;

  // Never unmapped by the worker.
  static Activity* map(const File& page);
};

struct Request {
  enum class Kind : uint8_t { Devices, Run, Verify, ChosenDevice };

  Kind kind = Kind::Devices;
  std::string device;
  bool validate = false;
  uint64_t checkpointBytes = 0;
  Plan plan;
};

struct CheckpointUse {
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t peakBytes = 0;  // Since the budget last changed.
};

struct Reply {
  std::optional<ErrorCode> error;
  std::string message;
  std::vector<DeviceInfo> devices;
  PlanResult result;
  Verification verification;
  CheckpointUse checkpoints;
};

// False, or nothing, when the other end has gone.
bool send(const File& socket, const Request& request);
bool send(const File& socket, const Reply& reply);
std::optional<Request> receiveRequest(const File& socket);
std::optional<Reply> receiveReply(const File& socket);

}  // namespace vkscope::engine
