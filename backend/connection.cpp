#include "backend/connection.h"

#include <poll.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "backend/lane.h"
#include "backend/progress.h"
#include "protocol/framing.h"
#include "protocol/message.h"
#include "protocol/parts/replay.h"

namespace vkscope::backend {
namespace {

using protocol::Json;
using protocol::Outcome;

// The writing half of a connection, which the threads of its requests share.
class Output {
 public:
  Output(int descriptor, const Peer* peer) : descriptor_(descriptor), mutex_(peer ? peer->writing : own_) {}

  void send(std::string_view body) {
    const std::scoped_lock lock(mutex_);
    if (!broken_ && !protocol::writeFrame(descriptor_, body)) broken_ = true;
  }

  bool abandoned() const {
    pollfd state{descriptor_, 0, 0};  // With no events asked for, only a hang-up or an error is reported.
    return broken_ || poll(&state, 1, 0) > 0;
  }

 private:
  int descriptor_;
  std::mutex own_;
  std::mutex& mutex_;
  std::atomic<bool> broken_ = false;
};

// Gathers the responses to one packet, and sends them when the last has come.
class Reply {
 public:
  Reply(Output& output, bool batch, size_t expected) : output_(output), batch_(batch), expected_(expected) {}

  void add(protocol::Response response) {
    const std::scoped_lock lock(mutex_);
    responses_.push_back(std::move(response));
    if (responses_.size() == expected_) output_.send(batch_ ? toText(responses_) : toText(responses_.front()));
  }

 private:
  Output& output_;
  bool batch_;
  size_t expected_;
  std::mutex mutex_;
  std::vector<protocol::Response> responses_;
};

// The thread that reads never writes and never runs a handler, so a cancellation is always seen at once.
class Connection {
 public:
  Connection(Host& host, int output, const std::function<bool()>& stopping, const Peer* peer)
      : host_(host),
        peer_(peer),
        output_(output, peer),
        stopping_(stopping),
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
    const auto reply =
        std::make_shared<Reply>(output_, packet.batch, std::ranges::count_if(packet.messages, isAnswered));
    for (protocol::Message& message : packet.messages) {
      if (peer_) peer_->inspect(message);
      if (auto* malformed = std::get_if<protocol::Malformed>(&message)) answer(reply, std::move(malformed->answer));
      if (auto* request = std::get_if<protocol::Request>(&message)) {
        if (request->method == protocol::CancelRequest::name)
          cancel(reply, *request);
        else
          start(reply, std::move(*request));
      }
    }
  }

 private:
  // By the text of a request's id. A careless client may have several with one id.
  using CancelFlags = std::multimap<std::string, bool>;

  static bool isAnswered(const protocol::Message& message) {
    const auto* request = std::get_if<protocol::Request>(&message);
    return request ? request->id.has_value() : std::holds_alternative<protocol::Malformed>(message);
  }

  void answer(const std::shared_ptr<Reply>& reply, protocol::Response response) {
    lane_.post([reply, response = std::move(response)](const Lane::StepAside&) { reply->add(response); });
  }

  void cancel(const std::shared_ptr<Reply>& reply, const protocol::Request& request) {
    const auto params = protocol::decode<protocol::CancelRequestParams>(request.params);
    if (params) {
      const std::scoped_lock lock(mutex_);
      for (auto [flag, end] = cancelled_.equal_range(params.value().id.text); flag != end; ++flag) flag->second = true;
    }
    if (request.id) answer(reply, {*request.id, params ? Outcome<Json>(Json{}) : params.fault()});
  }

  void start(const std::shared_ptr<Reply>& reply, protocol::Request request) {
    const std::scoped_lock lock(mutex_);
    const auto flag = cancelled_.emplace(request.id ? request.id->text : "", false);
    lane_.post([this, reply, flag, request = std::move(request)](const Lane::StepAside& stepAside) {
      Outcome<Json> outcome = run(request, flag, stepAside);
      if (request.id) reply->add({*request.id, std::move(outcome)});
    });
  }

  Outcome<Json> run(const protocol::Request& request, CancelFlags::iterator flag, const Lane::StepAside& stepAside) {
    ProgressEvents progress(request, [this](const std::string& event) { output_.send(event); });
    plugins::Caller caller;
    caller.monitor.progress = [&](const std::string& message, double fraction) { progress.report(message, fraction); };
    caller.monitor.cancelled = [&] {
      const std::scoped_lock lock(mutex_);
      return flag->second || stopping_() || output_.abandoned();
    };
    caller.longWorkBegins = [&] {
      progress.begin();
      stepAside();
    };
    Outcome<Json> outcome =
        peer_ ? peer_->dispatch(request, caller) : host_.dispatch(request.method, request.params, caller);
    progress.end();
    const std::scoped_lock lock(mutex_);
    cancelled_.erase(flag);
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
  const std::function<bool()>& stopping_;
  std::mutex mutex_;
  CancelFlags cancelled_;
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
