#include "backend/connection.h"

#include <algorithm>
#include <functional>
#include <set>

#include "backend/lane.h"
#include "backend/requests.h"
#include "protocol/framing.h"
#include "protocol/message.h"
#include "protocol/parts/replay.h"

namespace vkscope::backend {
namespace {

using protocol::Json;
using protocol::Outcome;

// The thread that reads never writes and never runs a handler, so a cancellation is always seen at once.
class Connection {
 public:
  Connection(Host& host, int output, const std::function<bool()>& stopping, const Peer* peer)
      : host_(host),
        peer_(peer),
        output_(output, Output::Framing::Headers, peer ? &peer->writing : nullptr),
        requester_{.dispatch = std::bind_front(&Connection::dispatch, this),
                   .sendReply = std::bind_front(&Output::send, &output_),
                   .sendProgress = std::bind_front(&Output::send, &output_),
                   .abandoned = [this, &stopping] { return stopping() || output_.abandoned(); }},
        subscription_(host.subscribe([this](const std::string& event) {
          if (!peer_ || peer_->hears(event)) lane_.post([this, event](const Lane::StepAside&) { output_.send(event); });
        })) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // The client still hears the events that its last requests cause.
  ~Connection() {
    lane_.drain();
    for (const std::string& trace : shared_)
      std::ignore = host_.dispatch(protocol::CloseTrace::name, protocol::encode(protocol::CloseTraceParams{trace}), {});
  }

  void accept(protocol::Packet packet) {
    if (peer_) std::ranges::for_each(packet.messages, peer_->inspect);
    for (Lane::Job& job : jobsFor(std::move(packet), cancellations_, requester_)) lane_.post(std::move(job));
  }

 private:
  Outcome<Json> dispatch(const protocol::Request& request, const plugins::Caller& caller) {
    Outcome<Json> outcome =
        peer_ ? peer_->dispatch(request, caller) : host_.dispatch(request.method, request.params, caller);
    const std::scoped_lock lock(mutex_);
    if (outcome) followOpenings(request, outcome.value());
    return outcome;
  }

  // A client that is killed must not keep a shared trace, and its worker, for the rest of the backend's life.
  void followOpenings(const protocol::Request& request, const Json& result) {
    if (request.method == protocol::OpenTrace::name) {
      if (protocol::decode<protocol::OpenTraceParams>(request.params).value().shared)
        shared_.insert(protocol::decode<protocol::OpenedTrace>(result).value().trace);
    } else if (request.method == protocol::CloseTrace::name && !shared_.empty()) {
      const auto trace = protocol::decode<protocol::CloseTraceParams>(request.params).value().trace;
      shared_.extract(trace.value_or(*shared_.begin()));
    }
  }

  Host& host_;
  const Peer* peer_;
  Output output_;
  Requester requester_;
  Cancellations cancellations_;
  std::mutex mutex_;
  std::multiset<std::string> shared_;  // The traces that this client has opened so, and not closed.
  Lane lane_;                          // After what its jobs use, so that they end first.
  plugins::Events::Subscription subscription_;
};

}  // namespace

std::optional<protocol::Fault> serveClient(Host& host, int input, int output, const std::function<bool()>& stopping,
                                           const Peer* peer) {
  Connection connection(host, output, stopping, peer);
  protocol::FrameReader reader(input, protocol::kMaxRequestBytes);
  while (true) {
    const Outcome<std::optional<std::string>> frame = reader.next();
    if (!frame) {
      connection.accept({.messages = {protocol::Malformed{{Json{}, frame.fault()}}}});
      return frame.fault();
    }
    const std::optional<std::string>& body = frame.value();
    if (!body) return std::nullopt;
    connection.accept(protocol::parsePacket(*body));
  }
}

}  // namespace vkscope::backend
