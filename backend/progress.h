// The $/progress events of one request, for any front that can send events.
#pragma once

#include <algorithm>
#include <functional>

#include "protocol/message.h"
#include "protocol/parts/connection.h"

namespace vkscope::backend {

// It is silent without a token, and until the request begins long work. The request must outlive it.
class ProgressEvents {
 public:
  using Send = std::function<void(const std::string& event)>;

  ProgressEvents(const protocol::Request& request, Send send) : request_(request), send_(std::move(send)) {}

  void begin() {
    begun_ = true;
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
  Send send_;
  bool begun_ = false;
  uint32_t percentage_ = 0;
  std::string message_;
};

}  // namespace vkscope::backend
