#include "backend/requests.h"

#include <poll.h>

#include <algorithm>
#include <utility>

#include "protocol/framing.h"
#include "protocol/parts/connection.h"

namespace vkscope::backend {
namespace {

bool wantsResponse(const protocol::Message& message) {
  const auto* request = std::get_if<protocol::Request>(&message);
  return request ? request->id.has_value() : std::holds_alternative<protocol::Malformed>(message);
}

// The $/progress events of one request. It is silent without a token, and until the request begins long work.
class ProgressEvents {
 public:
  ProgressEvents(const protocol::Request& request, const Send& send) : request_(request), send_(send) {}

  void begin() {
    if (std::exchange(begun_, true)) return;
    send({.kind = protocol::WorkDoneKind::Begin, .title = request_.method, .cancellable = true, .percentage = 0});
  }

  void report(const std::string& message, double fraction) {
    const uint32_t percentage = std::max(percentage_, static_cast<uint32_t>(std::clamp(fraction, 0.0, 1.0) * 100));
    if (percentage == percentage_ && message == message_) return;
    percentage_ = percentage;
    message_ = message;
    send({.kind = protocol::WorkDoneKind::Report, .message = message, .percentage = percentage});
  }

  void end() { send({.kind = protocol::WorkDoneKind::End}); }

 private:
  void send(const protocol::WorkDone& value) {
    if (begun_ && request_.workDoneToken)
      send_(protocol::notification<protocol::Progress>({.token = *request_.workDoneToken, .value = value}));
  }

  const protocol::Request& request_;
  const Send& send_;
  bool begun_ = false;
  uint32_t percentage_ = 0;
  std::string message_;
};

protocol::Outcome<protocol::Json> runRequest(const protocol::Request& request, const std::atomic<bool>& cancelled,
                                             const Requester& requester, const Lane::StepAside& stepAside) {
  if (request.workDoneToken && request.workDoneToken->text.find_first_of("\"-0123456789") != 0)
    return protocol::Fault{protocol::FaultCode::InvalidParams, R"("workDoneToken" must be a string or a number)"};
  ProgressEvents progress(request, requester.sendProgress);
  plugins::Caller caller;
  caller.monitor.progress = [&](const std::string& message, double fraction) { progress.report(message, fraction); };
  caller.monitor.cancelled = [&] { return cancelled || requester.abandoned(); };
  caller.longWorkBegins = [&] {
    progress.begin();
    stepAside();
  };
  protocol::Outcome<protocol::Json> outcome = requester.dispatch(request, caller);
  progress.end();
  return outcome;
}

protocol::Outcome<protocol::Json> takeCancellation(const protocol::Request& request, Cancellations& cancellations) {
  const auto params = protocol::decode<protocol::CancelRequestParams>(request.params);
  if (!params) return params.fault();
  cancellations.cancel(params.value().id);
  return protocol::Json{};
}

}  // namespace

void Output::send(const std::string& message) {
  const std::scoped_lock lock(writing_);
  if (broken_) return;
  broken_ = !(framing_ == Framing::Lines ? protocol::writeText(descriptor_, message + "\n")
                                         : protocol::writeFrame(descriptor_, message));
}

bool Output::abandoned() const {
  pollfd state{descriptor_, 0, 0};  // With no events asked for, only a hang-up or an error is reported.
  return broken_ || poll(&state, 1, 0) > 0;
}

Reply::Reply(const protocol::Packet& packet, Send send)
    : send_(std::move(send)), batch_(packet.batch), owed_(std::ranges::count_if(packet.messages, wantsResponse)) {}

void Reply::add(const std::string& response) {
  const std::scoped_lock lock(mutex_);
  if (!gathered_.empty() && !response.empty()) gathered_ += ',';
  gathered_ += response;
  if (--owed_ > 0 || gathered_.empty()) return;
  if (batch_) gathered_ = "[" + gathered_ + "]";
  send_(gathered_);
}

Cancellations::Flag Cancellations::enter(const protocol::Request& request) {
  std::unique_lock lock(mutex_);
  const auto entry = flags_.emplace(request.id ? request.id->text : "", false);
  lock.unlock();
  return {&entry->second, [this, entry](const std::atomic<bool>*) {
            const std::scoped_lock erasing(mutex_);
            flags_.erase(entry);
          }};
}

void Cancellations::cancel(const protocol::Json& id) {
  const std::scoped_lock lock(mutex_);
  for (auto [flag, end] = flags_.equal_range(id.text); flag != end; ++flag) flag->second = true;
}

std::vector<Lane::Job> jobsFor(protocol::Packet packet, Cancellations& cancellations, const Requester& requester) {
  const auto reply = std::make_shared<Reply>(packet, requester.sendReply);
  std::vector<Lane::Job> jobs;
  const auto answer = [&](const protocol::Response& response) {
    jobs.emplace_back([reply, text = toText(response)](const Lane::StepAside&) { reply->add(text); });
  };
  for (protocol::Message& message : packet.messages) {
    if (const auto* malformed = std::get_if<protocol::Malformed>(&message)) answer(malformed->answer);
    auto* next = std::get_if<protocol::Request>(&message);
    if (!next) continue;
    if (next->method == protocol::CancelRequest::name) {
      const protocol::Outcome<protocol::Json> outcome = takeCancellation(*next, cancellations);
      if (next->id) answer({*next->id, outcome});
      continue;
    }
    const Cancellations::Flag cancelled = cancellations.enter(*next);
    jobs.emplace_back([reply, cancelled, &requester, request = std::move(*next)](const Lane::StepAside& stepAside) {
      protocol::Outcome<protocol::Json> outcome = runRequest(request, *cancelled, requester, stepAside);
      if (request.id) reply->add(toText(protocol::Response{*request.id, std::move(outcome)}));
    });
  }
  return jobs;
}

}  // namespace vkscope::backend
