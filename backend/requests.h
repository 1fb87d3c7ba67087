// What every JSON-RPC front shares: writing to a client, gathering a batch's responses, cancellation and progress.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "backend/lane.h"
#include "plugins/sdk/context.h"
#include "protocol/message.h"

namespace vkscope::backend {

using Send = std::function<void(const std::string& message)>;

// The writing half of a stream, which the threads of its requests share. It does not own the descriptor.
class Output {
 public:
  enum class Framing : uint8_t { Headers, Lines };

  // `writing` is for a descriptor that others write to as well.
  Output(int descriptor, Framing framing, std::mutex* writing = nullptr)
      : descriptor_(descriptor), framing_(framing), writing_(writing ? *writing : own_) {}

  void send(const std::string& message);
  // Whether nobody is left to read.
  bool abandoned() const;

 private:
  int descriptor_;
  Framing framing_;
  std::mutex own_;
  std::mutex& writing_;
  std::atomic<bool> broken_ = false;
};

// Gathers the responses to one packet, and sends them when the last has come. Safe from several threads.
class Reply {
 public:
  Reply(const protocol::Packet& packet, Send send);

  // One of these for each request with an id, and for each malformed message.
  void add(const std::string& response);
  void leaveOut() { add(""); }

 private:
  Send send_;
  bool batch_;
  std::mutex mutex_;
  size_t owed_;
  std::string gathered_;
};

// The requests that can still be cancelled. Safe from several threads, and it must outlive its flags.
class Cancellations {
 public:
  using Flag = std::shared_ptr<const std::atomic<bool>>;

  // The request can be cancelled for as long as the flag is held.
  Flag enter(const protocol::Request& request);
  void cancel(const protocol::Json& id);

 private:
  std::mutex mutex_;
  // By the text of an id. A careless client may have several requests with one.
  std::multimap<std::string, std::atomic<bool>> flags_;
};

// One client of the methods. Each is called from the threads of its jobs.
struct Requester {
  std::function<protocol::Outcome<protocol::Json>(const protocol::Request&, const plugins::Caller&)> dispatch;
  Send sendReply;
  Send sendProgress;
  std::function<bool()> abandoned;  // It cancels every request.
};

// The jobs that answer a packet, in order. Its cancellations take effect at once, and its requests can be cancelled
// from now on. It writes nothing itself. The last two arguments must outlive the jobs.
std::vector<Lane::Job> jobsFor(protocol::Packet packet, Cancellations& cancellations, const Requester& requester);

}  // namespace vkscope::backend
