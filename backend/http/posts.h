// Answers the JSON-RPC in the bodies of POSTs. Each is on its own thread, so they have no order among themselves.
#pragma once

#include "backend/host.h"
#include "backend/http/event_log.h"
#include "backend/requests.h"
#include "protocol/message.h"

namespace vkscope::http {

// Safe from several threads.
class Posts {
 public:
  Posts(backend::Host& host, EventLog& events) : host_(host), events_(events) {}

  // Runs the packet's requests in turn, and cancels them when `abandoned` says so. Empty when none wants an answer.
  std::string answer(const protocol::Packet& packet, const std::function<bool()>& abandoned);

 private:
  backend::Host& host_;
  EventLog& events_;
  backend::Cancellations cancellations_;
};

}  // namespace vkscope::http
